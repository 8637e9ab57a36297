"""What an organiser can do when a runner cannot make a sandbox."""

from contextlib import suppress
from pathlib import Path

ELSEWHERE = "The organiser can run a runner on a Linux machine that allows user namespaces."

_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_REFUSALS = ("Permission denied", "Operation not permitted", "No permissions")


def remedy(failure: str, as_root: bool, bwrap: str) -> str:
    """Return sentences with the likely cause of that failure of the program `bwrap`, and a cure."""
    if "unpriv_bwrap" in failure:  # inside.py names the profile that it ran under
        return (
            "AppArmor's profile bwrap-userns-restrict denies capabilities to what bubblewrap "
            "starts, and a runner that is root needs them to give up root. Run the runner as an "
            "ordinary user."
        )
    if not as_root and _is_restricted() and any(words in failure for words in _REFUSALS):
        profile = f'abi <abi/4.0>, profile arena-bwrap "{bwrap}" flags=(unconfined) {{ userns, }}'
        return (
            f"AppArmor restricts user namespaces here (kernel.{_RESTRICTION.name} is 1). Allow "
            f"them to bubblewrap with `echo '{profile}' | sudo tee /etc/apparmor.d/arena-bwrap && "
            "sudo apparmor_parser -r /etc/apparmor.d/arena-bwrap`, and start the runner again."
        )
    return ELSEWHERE


def _is_restricted() -> bool:
    with suppress(OSError):
        return _RESTRICTION.read_text().strip() == "1"
    return False
