"""Every planted fault is found, and shrunk to the length that a brute-force search finds."""

import pytest
from machine import FAULTS
from shortest import shortest

ALL = [fault for faults in FAULTS.values() for fault in faults]
EXPLORE = "--explore --budget 6000"


def test_the_sound_machine_passes(project):
    project.copy("faults")
    project.passes("cash.yaml", "python adapter.py", EXPLORE)


@pytest.mark.parametrize("fault", ALL)
def test_a_fault_is_found_and_shrunk(project, fault):
    project.copy("faults")
    options = f"{EXPLORE} --log log.jsonl"
    failures = project.run(f"cash.yaml --command 'python adapter.py {fault}' {options}")["failures"]
    # One fault may show at several transitions, and each has its own shortest way.
    failure = min(failures, key=lambda failure: len(failure["steps"]))
    assert not failure["flaky"] and shortest(fault) <= len(failure["steps"]) <= shortest(fault) + 1
    assert project.call(failure["replay"]).returncode == 1
    assert project.call("traipse monitor log.jsonl --model cash.yaml").returncode == 1


def test_faults_do_not_hide_each_other(project):
    project.copy("faults")
    results = project.run(
        "cash.yaml --command 'python adapter.py slow_pin,silent_timeout,swapped_refusal,slow_balance'"
    )
    assert {failure["transition"] for failure in results["failures"]} == {
        "pin_ok",
        "card_timeout",
        "over_limit",
        "balance",
    }
