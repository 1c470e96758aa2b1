import itertools
from pathlib import Path

import pytest

from utrswitch import InputError
from utrswitch.results.folder import ResultsFolder


class Killed(BaseException):
    pass


def publish(path, version, names):
    folder = ResultsFolder(path, [])
    with folder.opened():
        for name in ["run.json", "usage.tsv", *names]:
            (folder.staging / name).parent.mkdir(parents=True, exist_ok=True)
            (folder.staging / name).write_text(version)
        folder.publish([])


def visible(path):
    return {
        file.name: file.read_text() for file in path.rglob("*") if file.is_file() and ".utrswitch" not in file.parts
    }


def test_a_kill_at_any_moment_of_publishing_never_mixes_two_runs(tmp_path, monkeypatch):
    def dying(operation, calls, moment):
        def call(*arguments):
            if next(calls) >= moment:
                raise Killed
            return operation(*arguments)

        return call

    for moment in range(18):
        path = tmp_path / str(moment)
        publish(path, "old", ["a/x.tsv", "z/y.tsv"])
        with monkeypatch.context() as patch:
            calls = itertools.count()
            for name in "replace", "unlink":
                patch.setattr(Path, name, dying(getattr(Path, name), calls, moment))
            try:
                publish(path, "new", ["a/x.tsv", "b/w.tsv"])
            except Killed:
                assert moment < 17, "the moments tried must reach past the end"
        left = visible(path)
        assert len(set(left.values())) <= 1
        assert "run.json" not in left or len(left) == 4
        publish(path, "last", [])
        assert visible(path) == {"run.json": "last", "usage.tsv": "last"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with ResultsFolder(tmp_path, []).opened(), pytest.raises(InputError, match="another run"):
        publish(tmp_path, "second", [])
