"""The environments in which tests are run: the sandbox's Python and DS-1000's libraries."""

from cqbench.toolchain.environment import Environment, pins_digest
from cqbench.toolchain.pins import PYTHONS

GROUP = "libraries"
_PYTHON = (PYTHONS["3.10"], "pip")

_SMALL_LIBRARIES = (
    "pyyaml==6.0.5",
    "requests==2.34.2",
    # The rest are dependencies of requests.
    "certifi==2026.10.19.post1",
    "charset-normalizer==3.5.3",
    "idna==3.22",
    "urllib3==2.8.1",
)

# Its packages are small, and the tests of any task can import them. Those of `suites` cannot.
SANDBOX = Environment(
    "sandbox", (*_PYTHON, "bubblewrap=0.11.1"), {GROUP: _SMALL_LIBRARIES}, precompiled=True
)
LIBRARIES = Environment(
    "ds1000",
    _PYTHON,
    {
        GROUP: (
            "gensim==4.3.2",
            "matplotlib==3.8.4",
            "numpy==1.26.4",
            "pandas==1.5.3",
            "pyyaml==6.0.5",
            "scikit-learn==1.4.0",
            "scipy==1.12.0",
            "seaborn==0.13.2",
            "statsmodels==0.14.1",
            "xgboost==2.0.3",
            # The rest are dependencies of the libraries above.
            "cloudpickle==3.1.3",
            "contourpy==1.3.2",
            "cycler==0.12.1",
            "fonttools==4.65.0",
            "joblib==1.6.0",
            "kiwisolver==1.5.1",
            "packaging==26.4",
            "patsy==1.0.3",
            "pillow==12.3.0",
            "pyparsing==3.3.4",
            "python-dateutil==3.0.0",
            "pytz==2026.6",
            "six==1.17.0",
            "smart-open==10.1.0",
            "threadpoolctl==3.8.0",
            "tzdata==2026.6",
            "wrapt==2.5.2",
        )
    },
)
TENSORFLOW = Environment(
    "tensorflow",
    _PYTHON,
    {
        GROUP: (
            "tensorflow-cpu==2.16.1",
            # The rest are TensorFlow's dependencies.
            "absl-py==2.5.1",
            "astunparse==1.6.3",
            "certifi==2026.10.19.post1",
            "charset-normalizer==3.5.3",
            "flatbuffers==26.12.11",
            "gast==0.7.0",
            "google-pasta==0.2.0",
            "grpcio==1.86.1",
            "h5py==3.16.0",
            "idna==3.22",
            "keras==3.12.4",
            "markdown==3.10.3",
            "markdown-it-py==4.4.0",
            "markupsafe==3.0.4",
            "mdurl==0.1.2",
            "ml-dtypes==0.3.2",
            "namex==0.1.0",
            "opt-einsum==3.4.0",
            "optree==0.20.0",
            "protobuf==4.25.9",
            "pygments==2.21.1",
            "requests==2.34.2",
            "rich==15.0.0",
            "tensorboard==2.16.2",
            "termcolor==3.3.0",
            "typing-extensions==4.16.0",
            "urllib3==2.8.1",
            "werkzeug==3.1.9",
        )
    },
)
# DS-1000 names 2.2.0, which PyPI has only as a CUDA build. This is the nearest later CPU build.
PYTORCH = Environment(
    "pytorch",
    (*_PYTHON, "pytorch=2.3.1", "pytorch * cpu_mkl*", "numpy=1.26.4", "mkl=2023.2.0"),
    precompiled=True,
)
VERSIONS = {
    name: version
    for environment in (PYTORCH, TENSORFLOW, LIBRARIES)
    for name, version in environment.versions.items()
}
SUITE_ENVIRONMENTS = (SANDBOX, LIBRARIES, TENSORFLOW, PYTORCH)
PINS_DIGEST = pins_digest(SUITE_ENVIRONMENTS)
