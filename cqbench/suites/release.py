"""DS-1000's problems at the pinned commit, and the four data sets of seaborn that they load."""

from cqbench.inputs.releases import Release
from cqbench.suites.problems import DS1000, PROBLEMS_FILE, SEABORN_FOLDER

_GITHUB = "https://raw.githubusercontent.com"
_PROBLEMS = f"{_GITHUB}/xlang-ai/DS-1000/b39aab71da6d23ef8d3cac59a7c5f834516ab334/data"
_SEABORN_DIGESTS = {
    "exercise.csv": "d67ff5896d7d262bba3ec0bd7a8db410e56afc96a0436e08dfe53016d5f1e4e6",
    "penguins.csv": "e07636bd8af74260099ea2f8678e2eabbf35def579940cc76f67061ee16c06c1",
    "planets.csv": "a6d10044887e17396974525a366f5fa2e4b34df70f491e64eb9943de0e3d3825",
    "tips.csv": "e54cc4d2ce1bff65d32ca60b3e4b802e06bde1d7e7caf6f796f6bf7370e863b0",
}

DS1000_RELEASE = Release(
    DS1000,
    {
        PROBLEMS_FILE: "e8c6daa9d7223976bce0296644f3933f78d7f47830669ff05cd61da62c6ba9b3",
        **{f"{SEABORN_FOLDER}/{name}": digest for name, digest in _SEABORN_DIGESTS.items()},
    },
    {
        PROBLEMS_FILE: f"{_PROBLEMS}/{PROBLEMS_FILE}",
        **{
            f"{SEABORN_FOLDER}/{name}": f"{_GITHUB}/mwaskom/seaborn-data/master/{name}"
            for name in _SEABORN_DIGESTS
        },
    },
    f"a folder with {PROBLEMS_FILE} and {SEABORN_FOLDER}/",
)
