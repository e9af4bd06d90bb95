"""Run by scripts/check-kubernetes."""

import shutil
import sys
import tempfile
from pathlib import Path

from chart_checks import check_logins, check_providers, check_values
from controller_check import check_controller
from scaling_check import check_scaling
from site_under_test import Site
from support import Failed, faults, passed

STEPS = {
    "values": check_values,
    "logins": check_logins,
    "controller": check_controller,
    "scaling": check_scaling,
    "providers": check_providers,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(STEPS):
        sys.exit(f"The steps are {', '.join(STEPS)}")
    folder = Path(tempfile.mkdtemp(prefix="mqferry-kubernetes-"))
    try:
        site = Site(folder)
    except Failed as error:
        sys.exit(f"FAILED: {error}\nThe logs are in {folder}")
    passed("the control plane and Kafka are up")
    failed = []
    for name in names:
        try:
            STEPS[name](site)
            if faults:
                raise Failed("\n".join(faults))
        except Failed as error:
            print(f"FAILED in {name}: {error}", flush=True)
            failed.append(name)
            faults.clear()
    if failed:
        sys.exit(f"FAILED: {', '.join(failed)}. The logs are in {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    print(f"Passed: {', '.join(names)}")


main(sys.argv[1:] or list(STEPS))
