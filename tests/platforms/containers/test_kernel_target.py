import pytest

from containers.kernel_target import select_targets

HASWELL = "fpu sse2 fma movbe xsave avx f16c abm bmi1 avx2 bmi2"


@pytest.mark.parametrize(
    ("cpuinfo", "families"),
    [
        (f"processor\t: 0\nflags\t\t: {HASWELL}\n", ["x86-64-v3", "generic"]),
        (f"processor\t: 0\nflags\t\t: {HASWELL.replace('avx2', '')}\n", ["generic"]),
        ("processor\t: 0\nFeatures\t: fp asimd\n", ["generic"]),
        (None, ["generic"]),
    ],
)
def test_selected_targets_are_supported_by_cpu_flags(cpuinfo, families, tmp_path):
    if cpuinfo:
        (tmp_path / "cpuinfo").write_text(cpuinfo)
    assert select_targets(tmp_path / "cpuinfo") == families
