"""The demo's regulons and signalling network, whose genes and arcs are synthetic."""

type Arc = tuple[str, str, int]  # source, target and sign

ACTIVE_RECEPTOR = "DRUR1"  # the drug activates it, and leaves its transcript unchanged
UNMEASURED_FACTOR = "TFAC12"
_FACTOR_COUNT = 30
_REGULON_SIZE = 20

# Each factor represses every fourth of its targets. No pathway holds a target.
REGULONS: tuple[Arc, ...] = tuple(
    (f"TFAC{factor}", f"T{factor:02}G{target:02}", 1 if target % 4 else -1)
    for factor in range(1, _FACTOR_COUNT + 1)
    for target in range(1, _REGULON_SIZE + 1)
)
_CASCADE: tuple[Arc, ...] = (  # in topological order
    (ACTIVE_RECEPTOR, "TFAC8", 1),
    (ACTIVE_RECEPTOR, "TFAC9", 1),
    (ACTIVE_RECEPTOR, "TFAC10", 1),
    (ACTIVE_RECEPTOR, "TFAC11", -1),
    (ACTIVE_RECEPTOR, "KIND2", 1),
    ("KIND2", UNMEASURED_FACTOR, -1),
)


def compute_activities() -> dict[str, int]:
    """Return the sign of the change in activity of ACTIVE_RECEPTOR and of each protein downstream of it."""
    activities = {ACTIVE_RECEPTOR: 1}
    for source, target, sign in _CASCADE:
        activities[target] = sign * activities[source]
    return activities


def build_signalling_arcs() -> list[Arc]:
    """Return the receptor's cascade and, as decoys, an arc from each unchanged target back to its factor."""
    activities = compute_activities()
    return [*_CASCADE, *((target, factor, 1) for factor, target, _ in REGULONS if factor not in activities)]
