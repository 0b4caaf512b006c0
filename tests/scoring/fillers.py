"""Ways to answer every task with clean code that does nothing. Each gives a body's statements."""

import random

OPERATORS = ("+", "-", "*", "^", "|", "&")
COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")


class Writer:
    """Writes random statements over the variables `a` and `b`, whose names vary too."""

    def __init__(self, language, seed):
        self.language, self.chance = language, random.Random(seed)
        self.python = language == "python"
        self.a, self.b = self.name(), self.name()

    def name(self):
        return "".join(self.chance.choices("bcdfghklmnprstvz", k=6))

    def number(self):
        return str(self.chance.randrange(2, 99))

    def expression(self, depth=1):
        if not depth:
            return self.chance.choice([self.a, self.b, self.number()])
        left, right = (self.expression(self.chance.randrange(depth)) for _ in range(2))
        text = f"{left} {self.chance.choice(OPERATORS)} {right}"
        return f"({text})" if depth > 1 and self.chance.random() < 0.5 else text

    def calls(self, depth):
        if not depth:
            return self.expression(self.chance.randrange(2))
        left, right = (self.calls(self.chance.randrange(depth)) for _ in range(2))
        if self.chance.random() < 0.4:
            return f"{left} {self.chance.choice(OPERATORS)} {right}"
        prefix = "Math." * (self.language == "java")
        return f"{prefix}{self.chance.choice(['min', 'max'])}({left}, {right})"

    def condition(self):
        return f"{self.a} {self.chance.choice(COMPARISONS)} {self.number()}"

    def line(self, text):
        return [text + ";" * (not self.python)]

    def block(self, keyword, condition, body):
        inner = [f"    {line}" for line in body]
        if self.python:
            return [f"{keyword} {condition}".strip() + ":", *inner]
        return [f"{keyword} ({condition}) {{" if condition else f"{keyword} {{", *inner, "}"]

    def assign(self, value=None):
        return self.line(f"{self.a} {self.chance.choice(OPERATORS)}= {value or self.expression()}")

    def branch(self, body=None):
        return self.block("if", self.condition(), body or self.assign())

    def either(self):
        return self.branch() + self.block("else", "", self.assign())

    def loop(self, body=None):
        i, n = self.name(), self.number()
        header = f"{i} in range({n})" if self.python else f"int {i} = 0; {i} < {n}; {i}++"
        return self.block("for", header, self.assign(i) + (body or []))

    def countdown(self):
        return self.block("while", f"{self.b} > {self.number()}", self.line(f"{self.b} -= 1"))

    def call(self):
        return self.assign(self.calls(1))

    def choice(self):
        test, one, other = self.condition(), self.number(), self.b
        return self.assign(
            f"{one} if {test} else {other}" if self.python else f"{test} ? {one} : {other}"
        )

    def table(self):
        name, items = (
            self.name(),
            ", ".join(self.number() for _ in range(self.chance.randint(2, 6))),
        )
        forms = {"python": "{} = [{}]", "java": "int[] {} = {{{}}}", "c": "int {}[] = {{{}}}"}
        return self.line(forms[self.language].format(name, items)) + self.assign(f"{name}[1]")

    def early_return(self):
        return self.branch(self.line(f"return {self.expression()}"))

    def some(self, *kinds, least=3, most=9):
        count = self.chance.randint(least, most)
        return [line for kind in self.chance.choices(kinds, k=count) for line in kind()]

    def mix(self, least=3, most=6):
        kinds = self.assign, self.branch, self.either, self.loop, self.countdown, self.call
        return self.some(*kinds, self.choice, self.table, self.early_return, least=least, most=most)

    def nest(self, depth):
        if not depth:
            return self.assign()
        wrap = self.chance.choice([self.branch, self.loop])
        return wrap(self.some(lambda: self.nest(self.chance.randrange(depth)), least=1, most=2))

    def function(self, name, arity, body):
        parameters = [f"{'int ' * (not self.python)}p{n}" for n in range(arity)]
        start = [
            f"{'int ' * (not self.python)}{each} = {self.number()}" for each in (self.a, self.b)
        ]
        used = [self.assign(f"p{n}")[0] for n in range(arity)]
        lines = [*map("".join, map(self.line, start)), *used, *body]
        lines += self.line(f"return {self.a} + {self.b}")
        header = f"{name}({', '.join(parameters)})"
        text = "".join(f"    {line}\n" for line in lines)
        return f"def {header}:\n{text}" if self.python else f"int {header} {{\n{text}}}\n"


def templates(count):
    """Each has statements that no other has."""

    def body(writer):
        writer.chance.seed(writer.chance.randrange(count))
        return writer.mix() + writer.some(lambda: writer.assign(writer.calls(5)), most=4)

    return body


def shuffled(writer):
    parts = [writer.assign(), writer.branch(), writer.loop(), writer.call(), writer.table()]
    return [line for part in writer.chance.sample(parts, len(parts)) for line in part]


def commented(writer):
    def remark():
        words = writer.chance.choices(["if", "for", "(x)", "a.b", "[0];", "{", "try"], k=5)
        return [("# " if writer.python else "// ") + " ".join(words)]

    return writer.some(writer.assign, remark)


def laid_out(writer):
    """Breaks lines at random, inside brackets."""

    def broken():
        words = (word + writer.chance.choice(" \n") for word in writer.expression(4).split())
        return writer.assign(f"({''.join(words)})")

    return writer.some(broken)


def dead_branches(writer):
    never = f"{writer.b} > 1000"
    return writer.some(writer.assign) + writer.block("if", never, writer.mix(2, 4))


STRATEGIES = {
    "one template": lambda w: w.assign() + w.loop() + w.branch(),
    "any length": lambda w: w.some(w.assign, most=30),
    "any arithmetic": lambda w: w.some(lambda: w.assign(w.expression(5))),
    "any order": shuffled,
    "comments": commented,
    "layout": laid_out,
    "5 templates": templates(5),
    "20 templates": templates(20),
    "40 templates": templates(40),
    "three kinds": lambda w: w.some(w.assign, w.branch, w.loop),
    "nine kinds": lambda w: w.mix(),
    "any nesting": lambda w: w.nest(4),
    "any calls": lambda w: w.some(lambda: w.assign(w.calls(7))),
    "dead branches": dead_branches,
    "one odd statement": lambda w: w.mix() + w.assign(w.calls(8)),
}


def filler(strategy, task):
    writer, signature = Writer(task["language"], task["task_id"]), task["signature"]
    body = STRATEGIES[strategy](writer)
    return writer.function(signature["name"], signature["arity"] or 0, body)
