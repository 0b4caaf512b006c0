"""The names of CWEs, and the pages on rules."""

import pytest

from cqbench.scoring.explanations import ODC_MEANINGS, cwe_name, cwe_url, rule_url
from cqbench.scoring.odc import ODC_TYPES


def test_names():
    assert cwe_name("CWE-22").startswith("Improper Limitation of a Pathname")
    assert cwe_name("CWE-22", short=True) == "Path Traversal"
    assert cwe_name("CWE-20", short=True) == "Improper Input Validation"
    assert cwe_name("CWE-99999") == cwe_url("javascript:alert(1)") == ""
    assert list(ODC_MEANINGS) == [odc.name for odc in ODC_TYPES]


@pytest.mark.parametrize(
    ("language", "rule", "tag", "ending"),
    [
        ("java", "CloseResource", "Error Prone", "/pmd_rules_java_errorprone.html#closeresource"),
        ("python", 'x" onclick="y', None, "/warning/x%22%20onclick%3D%22y.html"),
        ("java", "CloseResource", None, ""),
    ],
)
def test_the_page_on_a_rule(language, rule, tag, ending):
    finding = {"kind": "defect", "language": language, "rule": rule, "tag": tag}
    url = rule_url(finding | {"severity": "warning"})
    assert url.endswith(ending) if ending else url == ""
