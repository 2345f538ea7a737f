"""`guji annotate DIR --output DIR`, on processes and on Ray."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from editions import FILES, MAIN

GUJI = [sys.executable, "-m", "guji_pipelines"]


def write_library(folder, count=0):
    (folder / "史部").mkdir(parents=True)
    for name, content in FILES.items():
        (folder / "史部" / name).write_bytes(content)
    for number in range(count):
        (folder / f"{number:02}.txt").write_text(f"卷{number}\n" + f"{MAIN}\n" * 150, "utf-8")


def outputs(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("[!.]*") if x.is_file()}


def wait_for_output(folder, process):
    deadline = time.monotonic() + 90
    while len(list(folder.glob("[!.]*.jsonl"))) < 2:
        if time.monotonic() > deadline:
            process.kill()
        assert process.poll() is None
        time.sleep(0.01)


def test_bad_files_are_listed_and_only_changed_ones_are_redone(command):
    write_library(Path("in"))
    Path("in/bad.xml").write_text("<TEI>")
    Path("in/cut.txt").write_bytes(f"{MAIN}\n".encode() * 1400 + b"\xff\xfe\xff")
    Path("in/empty.txt").touch()
    line = "annotate in -o in/out -f tei -j 1"
    said = command(line, fails=True)
    assert "bad.xml is not well-formed" in said and "cut.txt is not valid" in said
    names = {"empty.txt.xml", *(f"史部/{name}.xml" for name in FILES)}
    assert {path.as_posix() for path in outputs(Path("in/out"))} == names
    Path("in/out/史部/a.docx.xml").write_text("not redone")
    for name in "bad.xml", "cut.txt":
        Path("in", name).unlink()
    Path("in/empty.txt").write_text(MAIN, "utf-8")
    command(line)
    assert Path("in/out/史部/a.docx.xml").read_text() == "not redone"
    assert "<persName" in Path("in/out/empty.txt.xml").read_text("utf-8")
    assert "another format" in command("annotate in -o in/out", fails=True)
    assert "holds the input" in command("annotate in -o .", fails=True)
    assert "other files" in command("annotate in/史部 -o in/out/史部", fails=True)


def test_a_killed_run_resumes(guji, tmp_path):
    write_library(tmp_path / "in", 16)
    line = ["annotate", "in", "-j", "2", "-o"]
    with subprocess.Popen([*GUJI, *line, "out"], cwd=tmp_path) as process:
        wait_for_output(tmp_path / "out", process)
        process.kill()
    done = {path: path.stat().st_ino for path in (tmp_path / "out").glob("[!.]*.jsonl")}
    assert b" written; " in guji(*line, "out").stderr
    assert done == {path: path.stat().st_ino for path in done}
    guji(*line, "whole")
    assert outputs(tmp_path / "out") == outputs(tmp_path / "whole")
    assert not list((tmp_path / "out").rglob("*.partial"))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker in /proc")
def test_ray_gives_the_same_though_a_worker_is_killed(guji, tmp_path, monkeypatch):
    # This keeps Ray on the loopback address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_worker_niceness", "0")
    monkeypatch.setenv("HOME", str(tmp_path))
    from ray.cluster_utils import Cluster

    write_library(tmp_path / "in", 16)
    guji("annotate", "in", "-o", "here", "-j", 1)
    cluster = Cluster()
    try:
        node = cluster.add_node(
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=10**8,
            node_ip_address="127.0.0.1",
        )
        (raylet,) = (one.process.pid for one in node.all_processes["raylet"])
        line = [*GUJI, "annotate", "in", "-o", "there", "--ray", cluster.address]
        with subprocess.Popen(line, cwd=tmp_path) as process:
            wait_for_output(tmp_path / "there", process)
            children = " ".join(
                x.read_text() for x in Path(f"/proc/{raylet}/task").glob("*/children")
            )
            busy = []
            while not busy and process.poll() is None:
                busy = [
                    x
                    for x in children.split()
                    if b"ray::_render" in Path(f"/proc/{x}/cmdline").read_bytes()
                ]
            os.kill(int(busy[0]), signal.SIGKILL)
        assert process.returncode == 0
    finally:
        cluster.shutdown()
    assert outputs(tmp_path / "there") == outputs(tmp_path / "here")
