"""The marks that models put around their reasoning and their answers, for the reply scanner."""

from typing import NamedTuple


class Marks(NamedTuple):
    """Regular expressions. Either may be missing from a reply: a prompt may hold the opening."""

    opening: str
    closing: str


def _tags(*names: str) -> list[Marks]:
    return [Marks(f"<{name}>", f"</{name}>") for name in names]


_HARMONY = r"(?:<\|end\|>\s*)?(?:<\|start\|>\s*assistant\s*)?<\|channel\|>\s*"

REASONING = [
    # DeepSeek and Qwen; Claude, when asked; Gemma and EXAONE; Seed; MiniMax.
    *_tags("think", "thinking", "reasoning", "thought", "seed:think", "mm:think"),
    Marks(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    Marks(rf"{_HARMONY}(?:analysis|commentary)", rf"{_HARMONY}final[^\n]{{0,60}}?<\|message\|>"),
    # Harmony without its special tokens. A line of code that begins with a name is not reasoning.
    Marks(
        r"\Aanalysis(?!\w*\s*[=(\[]|\w*\.\w|[a-z_]*\s*:)", r"(?<!_)assistant ?final(?!_|ly| answer)"
    ),
    Marks(r"<\|channel>thought", r"<channel\|>"),  # Gemma 4
    Marks("<unused94>", "<unused95>"),  # MedGemma
    Marks("◁think▷", "◁/think▷"),  # Kimi
    Marks(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Command
    Marks(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    Marks(r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
]

ANSWER = [
    *_tags("answer", "code", "solution", "response", "final_answer"),
    Marks(r"\[(?:PYTHON|ANSWER|CODE)\]", r"\[/(?:PYTHON|ANSWER|CODE)\]"),  # Code Llama
    Marks(r"<\|START_RESPONSE\|>", r"<\|END_RESPONSE\|>"),
    Marks(r"<\|begin_of_(?:solution|box)\|>", r"<\|end_of_(?:solution|box)\|>"),
]

# Whatever follows one of these is no part of the answer.
END_OF_TURN = [
    r"<\|(?:(?i:end)\w*|\w+_end|eo[a-z]_id|eo[st]|EOT|return|call|user|file_sep\w*)\|>",
    "<\uff5cend\u2581of\u2581sentence\uff5c>",  # DeepSeek
    r"</s>|<eos>|<pad>|<end_of_turn>|<turn\|>|<seed:eos>|<EOT>",
    r"\[\|endofturn\|\]|\[END FINAL RESPONSE\]|\[e~\[",
]
