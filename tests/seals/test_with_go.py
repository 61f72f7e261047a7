"""Go's `sumdb` packages, which know nothing of statelayer, accept its keys, seals and proofs."""

import json
import os
import subprocess
from itertools import combinations_with_replacement
from pathlib import Path

import pytest

import statelayer
from statelayer import Write
from tests.rig.needs import need, need_program
from tests.seals.sealing import OTHER_KEY, SECRET, VERIFIER

GOPATH = Path("/usr/share/gocode")


@pytest.fixture(scope="session")
def outsider(tmp_path_factory):
    go, folder = need_program("go"), tmp_path_factory.mktemp("go")
    need((GOPATH / "src/golang.org/x/mod/sumdb").exists(), "Debian's golang-golang-x-mod-dev")
    offline = {"GO111MODULE": "off", "GOPROXY": "off", "GOFLAGS": "", "GOPATH": GOPATH, "GOCACHE": folder / "cache"}
    source = Path(__file__).with_name("outsider.go")
    subprocess.run([go, "build", "-o", folder / "outsider", source], env=os.environ | offline, check=True)

    def run(*arguments, **request):
        done = subprocess.run(
            [folder / "outsider", *arguments], input=json.dumps(request).encode(), capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().split() if arguments else json.loads(done.stdout)

    return run


async def test_go_accepts_our_seals_and_proofs_across_the_borders_of_tiles(state, outsider):
    events, seals, inclusions = [], {}, []
    for size in (1, 2, 3, 255, 256, 257, 512, 600):
        events += await state.write_many([Write(f"/tasks/{n % 3}/{n}", n) for n in range(len(events), size)])
        seals[size] = await state.sign_seal()
        inclusions += [(await state.prove(events[n].id)).to_dict() for n in (0, size // 2, size - 1)]
    consistencies = [
        {"old": seals[old], "new": seals[new], "proof": await state.seal_consistency(old, new)}
        for old, new in combinations_with_replacement(seals, 2)
    ]

    assert outsider(verifier=VERIFIER, inclusions=inclusions, consistencies=consistencies) == [True] * (24 + 36)
    assert outsider(verifier=VERIFIER, signer=SECRET, resign=list(seals.values())) == list(seals.values())
    another_leaf, another_seal = (
        {**inclusions[-1], "leaf": inclusions[0]["leaf"]},
        {**consistencies[7], "old": seals[2]},
    )
    assert outsider(verifier=VERIFIER, inclusions=[another_leaf], consistencies=[another_seal]) == [False, False]


async def test_a_key_that_go_made_signs_here_beside_one_of_ours(sqlite_url, outsider):
    signer, verifier = outsider(OTHER_KEY.name)
    async with statelayer.connect(sqlite_url, seal_key=f"{signer} {SECRET}") as state:
        event = await state.write("/tasks/T/a", 1)
        await state.sign_seal()
        proof = await state.prove(event.id)

    for key in (verifier, VERIFIER):
        assert statelayer.verify_proof(proof, key) == event
        assert outsider(verifier=key, inclusions=[proof.to_dict()]) == [True]
