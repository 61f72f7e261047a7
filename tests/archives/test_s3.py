"""Archives in object storage, against moto's server on loopback."""

import os
import random
import sys

import boto3
import pytest
from moto.server import ThreadedMotoServer

from statelayer import ConfigurationError, InvalidState
from statelayer.store.archive_files import ArchiveFiles
from tests.archives.archiving import TASK, archive, rows_of

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture(autouse=True)
def s3(endpoint, monkeypatch):
    """Without an endpoint and credentials, the client would go to AWS and to the cloud's metadata address."""
    for name in [it for it in os.environ if it.upper().startswith("AWS_") or it.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    variables = {"ENDPOINT_URL": endpoint, "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test", "REGION": "us-east-1"}
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="t", aws_secret_access_key="t")
    client.create_bucket(Bucket="old")
    yield client
    client.close()


async def test_a_namespace_goes_to_a_bucket_and_comes_back(state, task, s3):
    before = await rows_of(state)
    [archived] = await archive(state, "s3://old/2026/")
    [stored] = s3.list_objects_v2(Bucket="old", Prefix="2026/tasks/")["Contents"]
    assert archived.file == f"s3://old/{stored['Key']}"
    await state.restore(TASK)
    assert await rows_of(state) == before


async def test_a_missing_bucket_or_object_changes_nothing(state, task, s3):
    with pytest.raises(InvalidState, match="bucket does not exist"):
        await archive(state, "s3://misspelt")
    [archived] = await archive(state, "s3://old")
    s3.delete_object(Bucket="old", Key=archived.file.removeprefix("s3://old/"))
    with pytest.raises(InvalidState, match="is missing"):
        await state.restore(TASK)
    assert (await state.facts()).archived == 1


async def test_the_file_of_a_namespace_that_changed_is_deleted(state, task, s3, after_upload):
    after_upload(lambda _: state.write(f"{TASK}/late", 1))
    [left] = await archive(state, "s3://old/changed")
    assert left.reason and s3.list_objects_v2(Bucket="old", Prefix="changed/")["KeyCount"] == 0


async def test_a_large_file_goes_in_parts(database_url, s3, tmp_path):
    content, files = random.Random(0).randbytes(11 * 2**20), ArchiveFiles()
    with (tmp_path / "source").open("w+b") as source, (tmp_path / "target").open("wb") as target:
        source.write(content)
        await files.put("s3://old/large", source)
        await files.get("s3://old/large", target)
    assert (tmp_path / "target").read_bytes() == content
    assert s3.head_object(Bucket="old", Key="large")["ETag"].endswith('-3"')


async def test_without_the_extra_the_message_names_it(state, task, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    with pytest.raises(ConfigurationError, match=r"statelayer\[s3\]"):
        await archive(state, "s3://old")
