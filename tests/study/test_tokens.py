"""The tokens that workers record, in each protocol's Python."""

from contextlib import closing

import pyarrow as pa
import pytest

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.languages.registry import LANGUAGES
from cqbench.study.token_job import TokenJob

NAMES = {
    "F": "FUNCTION",
    "C": "CLASS",
    "T": "TYPE",
    "P": "PARAMETER",
    "A": "ATTRIBUTE",
    "M": "MODULE",
    "N": "ANNOTATION",
    "X": "MACRO",
    "V": "VARIABLE",
}
LAYOUT = {"$": "NEWLINE", "{{": "INDENT", "}}": "DEDENT"}
ROLES = [
    # Only the names of the import itself are modules.
    (
        "python",
        "import a.b as c\nfrom d import e\nx = e",
        "import M . M as M $ from M import M $ V = V $",
    ),
    (
        "python",
        '@a.b(1)\ndef f(x: list[Y], *z) -> a.B:\n    r"""Doc."""\n\n'
        "    # note\n    return x.y.g(k=len(z))\n",
        "@ V . N ( NUM ) $ def F ( P : list [ T ] , * P ) -> T . T : $ "
        "{{ return V . A . F ( P = len ( V ) ) $ }}",
    ),
    (
        "python",
        "'doc'\nclass A(B):\n    'doc'; x = 'a' f'{y!r:>{z}}'",
        "class C ( T ) : $ {{ V = STR STR $ }}",
    ),
    ("python", "é = 'é€'; é.ü(größe, len)", "V = STR ; V . F ( V , len ) $"),
    ("python", "def f(id): return id.max, max", "def F ( P ) : return V . A , max $"),
    ("python", "match match:\n    case [y]: pass", "match V : $ {{ case [ V ] : pass $ }}"),
    ("python", "try: a\r\nexcept E as id: id\r", "try : V $ except T as V : V $"),
    ("python", "def f(:\n", None),
    ("python", "# nothing\n", None),
    (
        "java",
        "import a.b.C;\n@Override public List<Foo> f(int x, String... y) { // note\n"
        "  var z = this.w.g(x, 'c', \"s\", 0x1L, null, A::h); return v -> true; }",
        "import M . M . M ; @ N public T < T > F ( int P , T ... P ) { "
        "var V = this . A . F ( V , STR , STR , NUM , null , V :: F ) ; return P -> true ; }",
    ),
    ("java", "class A { int n; A() {} }", "class C { int A ; T ( ) { } }"),
    ("java", "void f() { if (x) {", None),
    ("java", "/* nothing */", None),
    (
        "c",
        "#include <a.h>\n#define N 3\n#if N > 1\nstatic size_t *f(const char *p[], struct s q) {\n"
        "  /* note */ int x = q.a->g(N, 'c', \"s\"); return NULL; }\n#endif\n",
        "#include M #define X X #if X > NUM static T * F ( const char * P [ ] , struct T P ) { "
        "int V = V . A -> F ( V , STR , STR ) ; return NULL ; } #endif",
    ),
    ("c", "__attribute__((cold)) int x = f(y);", "__attribute__ ( ( N ) ) int V = F ( V ) ;"),
    ("c", "#pragma one\n#unheard_of\n", "preproc_directive X preproc_directive"),
    ("c", "int f( { ) ]", None),
    ("c", "", None),
]
LEXEMES = [
    (
        "python",
        'def f():\n    r"""Doc\n    more."""\n\n    # note\n    return 1  # one\n',
        "def f ( ) : return 1",
        2,
    ),
    ("python", 'g(\n    """text""")', 'g ( """text""" )', 2),
    ("python", "def f(:\n", "def f ( :", 1),
    ("java", "/** Doc\n */\nint f() { /* a\n b */ return 1; } // c", "int f ( ) { return 1 ; }", 2),
    ("c", "#include <a.h>\n\n// note\nint x;", "# include <a.h> int x ;", 2),
    ("c", " \n// nothing\n", None, 0),
]


@pytest.fixture(scope="module", params=PROTOCOLS)
def tokens_of(request):
    with closing(TokenJob(PROTOCOLS[request.param]).start()) as worker:
        yield lambda language, code: worker.run(
            language, pa.table({"key": ["k"], "code": [code]})
        ).to_pylist()[0]


@pytest.mark.parametrize(("language", "code", "expected"), ROLES)
def test_a_name_becomes_its_role(tokens_of, language, code, expected):
    found = tokens_of(language, code)
    spelled = expected and [(NAMES | LAYOUT).get(token, token) for token in expected.split()]
    assert (found["roles"], found["failure"]) == (spelled, None)


@pytest.mark.parametrize(("language", "code", "expected", "lines"), LEXEMES)
def test_lexemes_and_lines_leave_out_comments(tokens_of, language, code, expected, lines):
    found = tokens_of(language, code)
    assert (found["lexemes"], found["sample_nloc"]) == (expected and expected.split(), lines)


def test_space_in_a_string_counts(tokens_of):
    assert tokens_of("python", "' '")["lexemes"] != tokens_of("python", "''")["lexemes"]


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=list(LANGUAGES))
def test_every_language_has_roles(tokens_of, language):
    found = tokens_of(language.name, language.faulty_sample)
    assert "f" in found["lexemes"]
    assert "FUNCTION" in found["roles"]
    assert "f" not in found["roles"]


@pytest.mark.parametrize(
    ("language", "form"),
    [
        ("python", "import m@\nclass C@:\n def f@(p@: T@): return é@.a@ + @j + f'{x@}@' # @\n"),
        ("java", 'class C@ { T@ f@(int p@) { l@: return é@.a@ + @L + "@" + 0x@; } } // @\n'),
        (
            "c",
            '#pragma p@\n#d@ @\n#include <@.h>\nT@ f@(int p@) { l@: return s@.a@ + @u + "@"; }\n',
        ),
    ],
)
def test_no_text_of_a_sample_adds_to_the_vocabulary(tokens_of, language, form):
    """The n-gram model has room for only so many different tokens."""
    one, other = (tokens_of(language, form.replace("@", n))["roles"] for n in ("1", "23"))
    assert one
    assert one == other


def test_a_starred_type_parameter_is_a_type():
    shard = pa.table({"key": ["k"], "code": ["def f[A: b.C, *D, **E](): pass"]})
    with closing(TokenJob(PROTOCOLS["corrected"]).start()) as worker:
        [roles] = worker.run("python", shard)["roles"].to_pylist()
    assert " ".join(roles[2:-5]) == "[ TYPE : TYPE . TYPE , * TYPE , ** TYPE ]"


def test_a_sample_that_fails_takes_no_other_with_it():
    codes = ["x", "1" + "+1" * 20_000, "x\n" * 1_000_000, "1"]
    with closing(TokenJob(PROTOCOLS["corrected"]).start()) as worker:
        found = worker.run("python", pa.table({"key": list("abcd"), "code": codes}))
    assert found["lexemes"].to_pylist() == [["x"], None, None, ["1"]]
    assert found["failure"].is_valid().to_pylist() == [False, True, True, False]


def test_deep_code_needs_no_recursion(tokens_of):
    assert len(tokens_of("c", f"int x = {'(' * 5000}1{')' * 5000};")["roles"]) == 10_005
