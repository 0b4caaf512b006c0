"""The six types of Orthogonal Defect Classification, for mappings, the judging SQL and reports."""

from typing import NamedTuple


class OdcType(NamedTuple):
    name: str  # in `findings.odc_type`; `verdicts` counts its defects in the column `def_NAME`
    heading: str  # in reports
    label: str  # in the `difficulty` of a task that is built
    categories: tuple[str, ...]  # what a mapping may call it, the preferred spelling first


ODC_TYPES = (
    OdcType("assignment", "Assignment", "Assignment", ("Assignment",)),
    OdcType("algorithm", "Algorithm", "Algorithm", ("Algorithm", "Algorithm/Method")),
    OdcType("interface", "Interface", "Interface", ("Interface",)),
    OdcType("checking", "Checking", "Checking", ("Checking",)),
    OdcType("timing", "Timing", "Timing/Serialization", ("Timing", "Timing/Serialization")),
    OdcType(
        "function_class_object",
        "Function/class",
        "Function/Class/Object",
        ("Function/Class/Object",),
    ),
)
# The type that each category of a mapping stands for. Findings of the last two are no defects.
TYPE_OF_CATEGORY: dict[str, str | None] = {
    **{category: odc.name for odc in ODC_TYPES for category in odc.categories},
    "Documentation": None,
    "Build/Package/Merg": None,
}
ODC_HEADINGS = {f"def_{odc.name}": odc.heading for odc in ODC_TYPES}  # by column of `verdicts`
