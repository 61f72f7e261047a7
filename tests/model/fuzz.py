"""Fuzzes one parser with atheris, which is not needed otherwise: python -m tests.model.fuzz paths [SECONDS]"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["statelayer", "jsonpath_ng"]):
    from tests.model.parsers import PARSERS


def main(name, seconds="600"):
    [(holds, pieces)] = [item for item in PARSERS.items() if item[0].__name__ == name]

    def try_one(data):
        try:
            text = data.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            text = data.decode(errors="ignore")
        holds(text)

    with tempfile.TemporaryDirectory() as folder:
        words = Path(folder, "words")
        words.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in it.encode()[:60]) + '"\n' for it in pieces))
        limits = [f"-max_total_time={seconds}", "-timeout=5", "-rss_limit_mb=1024", f"-artifact_prefix={folder}/"]
        atheris.Setup([sys.argv[0], f"-dict={words}", *limits], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
