import pytest

import statelayer
from statelayer.model.paths import parse_path
from statelayer.model.patterns import parse_pattern


@pytest.mark.parametrize("path", ["/a" * 32, "/a/" + "é" * 510 + "x", "/任务/a b/_%:@.", "/A/a", "/a/.../b$"])
def test_a_path_is_kept_as_it_is_and_its_outer_slashes_do_not_count(path):
    assert {parse_path(path), parse_path(path[1:]), parse_path(path + "/")} == {path}


def test_a_path_is_normalised():
    assert parse_path("/tasks/e\u0301") == "/tasks/\u00e9"


@pytest.mark.parametrize(
    "path",
    [
        *("/a" * 33, "/a/" + "é" * 511, "/a", "/a//b", "/a/b//", "/a/./b", "/a/../b"),
        *("/a/b\n", "/a/b\x7fc", "/a/*", "/a/{b", "/a/b}", "/a/ b", "/a/b\u3000"),
    ],
)
def test_what_is_no_path(path):
    with pytest.raises(statelayer.InvalidPath):
        parse_path(path)


@pytest.mark.parametrize("pattern", ["/tasks/del*", "/tasks/**/a", "/tasks/a{b}", "/tasks/***"])
def test_a_wildcard_is_a_whole_segment(pattern):
    with pytest.raises(statelayer.InvalidPattern):
        parse_pattern(pattern)
