"""The TypeScript client has what the Python client has, and sends what it sends."""

import json
from importlib.metadata import version

import statelayer
from statelayer import errors
from statelayer.client.http_state import HttpState
from statelayer.model.declarations import operations_of
from statelayer.model.names import camel
from tests.rig.server import serving

ODD_TEXTS = ["a b", "é", "e\u0301", "😀", "%2F", "%2e%2e", "a?b=c#d", "a+b&c", "!'()", "a\\b", ";", "a.", "$a", "A/b"]
BAD_TEXTS = ["", ".", "..", "../U", "a//b", "*", "{a}", " a", "a\n", "\x85", "\ud800"]
CALLS = [
    *(("write", f"/tasks/T/{text}/x", 1) for text in ODD_TEXTS + BAD_TEXTS),
    *(("read", path) for path in ["tasks/T/é/x/", "/tasks/T/a b/x", "/tasks", "//tasks/T", "/tasks/T/a b/x\n"]),
    *(("facts", f"/tasks/T/{text}/*") for text in ODD_TEXTS),
    *(("define", "agents", text, {"kind": "pull"}) for text in ODD_TEXTS + BAD_TEXTS),
    *((name, text) for text in ["a b", "..", "../keys", ""] for name in ["run", "event", "cancel", "revoke_key"]),
    *((name, text) for text in ["a b", "..", "a/b"] for name in ["completed_step_ids", "reset_projection", "ticks"]),
    ("definitions", "keys"),
]
CALLING = """
const state = statelayer.connect(given[0]);
const brief = (it) => (Array.isArray(it) ? it.map(brief) : (it?.path ?? it?.id ?? it));
for (const [name, ...values] of JSON.parse(given[1])) {
  console.log(JSON.stringify(await state[name](...values).then(brief, (error) => error.name)));
}
"""


def public_names(cls):
    return {name for name in dir(cls) if not name.startswith("_")}


async def test_it_has_every_method_of_the_python_client(project):
    script = """
        const names = [];
        for (let it = statelayer.connect("http://127.0.0.1"); it !== Object.prototype; it = Object.getPrototypeOf(it)) {
          names.push(...Object.getOwnPropertyNames(it));
        }
        console.log(names.join(" "));
    """
    found = set((await project.evaluate(script)).split()) - {"constructor", "work"}
    # Over HTTP, Python's `within` only raises.
    assert found == {camel(name) for name in public_names(HttpState) - {"within"}}
    assert found > {camel(name) for name in operations_of(HttpState)}


async def test_its_errors_have_the_python_clients_parents_codes_and_statuses(project):
    script = """
        const kinds = Object.values(statelayer).filter((it) => it.prototype instanceof statelayer.StateLayerError);
        const describe = (kind, { code, status }) => [kind.name, [Object.getPrototypeOf(kind).name, code, status]];
        console.log(JSON.stringify(Object.fromEntries(kinds.map((kind) => describe(kind, new kind("internal"))))));
    """
    kinds = [it for it in vars(errors).values() if isinstance(it, type) and issubclass(it, errors.StateLayerError)]
    # The subclasses of BusinessError arise only inside Python handlers.
    shared = [it for it in kinds if it.__base__ not in (Exception, errors.BusinessError)]
    expected = {it.__name__: [it.__base__.__name__, it.code, it.status] for it in shared}
    assert json.loads(await project.evaluate(script)) == expected


def test_it_has_the_version_of_the_python_package(project):
    package = json.loads((project.folder / "node_modules/statelayer/package.json").read_text())
    assert package["version"] == version("statelayer")


def brief(result):
    if isinstance(result, list):
        return [brief(it) for it in result]
    return result["id"] if isinstance(result, dict) else getattr(result, "path", result)


async def outcome(client, name, *values):
    try:
        return brief(await getattr(client, name)(*values))
    except errors.StateLayerError as error:
        return type(error).__name__


async def test_odd_paths_and_ids_have_the_same_outcome_as_in_python(project, sqlite_url):
    async with statelayer.connect(sqlite_url) as state, serving(state) as url, statelayer.connect(url) as client:
        printed = await project.evaluate(CALLING, url, json.dumps([[camel(name), *rest] for name, *rest in CALLS]))
        found = [(call, json.loads(line)) for call, line in zip(CALLS, printed.splitlines(), strict=True)]
        assert found == [(call, await outcome(client, *call)) for call in CALLS]
