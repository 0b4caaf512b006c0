"""The study's sections on naturalness and on similarity to the reference, for `assembly`."""

from dataclasses import replace

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Section, Term, one_line
from cqbench.study.naturalness import FOLDS
from cqbench.study.ngram_model import ORDER
from cqbench.study.report.contents import Contents
from cqbench.study.report.exhibits import Exhibit, by_author, number, percentage, whole
from cqbench.study.similarity import IGNORED_NGRAMS

_NO_CODE = "Absent, since the store lacks their code (sweep --rescore-baselines adds a baseline's)"
_MEMORIZED_SHOWN = 40
_FEW_TASKS = 1000  # below this, most n-grams of held-out code are unseen
_TERMS = [
    Term(
        "CrystalBLEU",
        f"BLEU-4 on tokens, without the {IGNORED_NGRAMS} n-grams that the references use most; "
        "0 if no other 4-gram is shared. It leaves out a task whose reference is so short or so "
        "common that even a copy would get 0.",
    ),
    Term(
        "Edit similarity", "One less the Levenshtein distance in characters over the longer length."
    ),
    Term("Exact match", "The same tokens, whatever the comments and spacing."),
]


def naturalness(contents: Contents) -> Section:
    with_code = [row for row in contents.rows("study_coverage", has_code=True) if row["samples"]]
    trainers = [m for m in contents.scope.models if any(row["model"] == m for row in with_code)]

    def cells(language: str, model: str) -> list[Cell]:
        own = contents.row("naturalness", language, model, model)
        spread = "" if own["std"] is None else f"SD {own['std']:.2f}"
        under = (contents.row("naturalness", language, model, each)["mean"] for each in trainers)
        return [whole(own["n"]), replace(number(own["mean"]), detail=spread), *map(number, under)]

    table = Exhibit(
        ["Language", "Author", "Tasks", "Own model", *(f"Under {one_line(m)}" for m in trainers)],
        by_author(((row["language"], row["model"]) for row in with_code), cells),
        "Mean cross-entropy in bits a token, under each author's model",
        stem="naturalness",
        legend=f"Lower is more predictable. Order-{ORDER} modified Kneser-Ney models, {FOLDS} "
        "folds by task.",
    )
    notes = contents.absent(_NO_CODE, has_code=False)
    if with_code:
        notes.append("Code that is empty or does not parse has no cross-entropy.")
        caution = "A model that is trained on less code predicts less well"
        if min(row["n"] for row in with_code) < _FEW_TASKS:
            notes.append(
                f"{caution}: with so few tasks, compare these figures only with each other."
            )
        if contents.samples_differ:
            notes.append(f"{caution}, and the authors' numbers of samples differ.")
    return Section(
        "Naturalness (RQ1)",
        "How predictable is each author's code? An n-gram model learns from one author's code for "
        "other tasks, with every name replaced by its role. An author's naturalness is the "
        "cross-entropy under their own model; lower is more predictable.",
        [table],
        notes,
    )


def similarity(contents: Contents) -> Section:
    title, reference = "Similarity to the reference", contents.scope.reference
    if reference is None:
        note = "No author is called human or reference. Name the human author with --reference."
        return Section(title, "How close is each answer to the human one?", notes=[note])
    reference = one_line(reference)
    rows = contents.rows("similarity")
    memorized = sorted(contents.rows("memorized"), key=lambda row: -row["reference_tokens"])

    def cells(language: str, model: str) -> list[Cell]:
        row = contents.row("similarity", language, model)
        means = (number(row[column], ".3f") for column in ("crystal_bleu", "edit_similarity"))
        return [whole(row["n"]), *means, percentage(row["exact_match"])]

    means = Exhibit(
        ["Language", "Author", "Tasks", *(term.name for term in _TERMS)],
        by_author(((row["language"], row["model"]) for row in rows), cells),
        f"Mean similarity to {reference}",
        stem="similarity",
        legend=" ".join(f"{term.name}: {term.meaning}" for term in _TERMS),
    )
    matches = Exhibit(
        ["Author", "Task", "Sample", "Tokens", "Edit similarity"],
        [
            [
                layout.name(row["model"]),
                layout.words(row["task_id"]),
                *map(whole, (row["sample"], row["reference_tokens"])),
                number(row["edit_similarity"], ".3f"),
            ]
            for row in memorized[:_MEMORIZED_SHOWN]
        ],
        "Answers that look memorized, longest first",
        "small",
        stem="memorized",
        legend=f"Each has the very tokens of the code of {reference}.",
    )
    others = [r for r in contents.rows("study_coverage") if r["model"] != contents.scope.reference]
    absent = [r for r in others if not contents.row("similarity", r["language"], r["model"])["n"]]
    notes = []
    if names := contents.named(row for row in absent if not row["has_code"]):
        notes.append(f"{_NO_CODE}: {names}.")
    if names := contents.named(row for row in absent if row["has_code"]):
        notes.append(
            f"Absent, with no task for which both they and {reference} have code: {names}."
        )
    if not others:
        notes.append("There is no other author.")
    if memorized:
        notes.append(
            f"Exact matches: {counted(len(memorized), 'answer')}, all in memorized.csv. A short "
            "function has few ways to be written, so its match says little."
        )
    elif rows:
        notes.append("No answer looks memorized: none has the very tokens of its reference.")
    introduction = f"How close is each answer to that of {reference}, from 0 to 1?"
    return Section(title, introduction, [means, matches], notes, terms=_TERMS * bool(rows))
