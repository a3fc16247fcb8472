#!/usr/bin/env python3
"""Prepares and checks the gpt2 program. It needs `pip install torch transformers`."""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from transformers import AutoTokenizer, GPT2LMHeadModel

# These models are pinned to a commit. Any other is taken as it stands.
REVISIONS: dict[str, str] = {
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
}


def export(args):
    """Fetch a model, and write it to a folder."""
    revision = REVISIONS.get(args.model, "main")
    model = GPT2LMHeadModel.from_pretrained(args.model, revision=revision)
    args.folder.mkdir(parents=True, exist_ok=True)
    model.save_pretrained(args.folder / "reference")
    AutoTokenizer.from_pretrained(args.model, revision=revision).save_pretrained(args.folder / "reference")
    n = model.config
    (args.folder / "sizes.txt").write_text(f"{n.n_layer} {n.n_head} {n.n_embd} {n.vocab_size} {n.n_positions}\n")
    with open(args.folder / "weights.f32", "wb") as file:
        for weight in model.transformer.parameters():  # in the order of weights.cuh
            weight.detach().numpy().astype("<f4").tofile(file)


def reference_in(folder):
    if not (folder / "reference").is_dir():
        sys.exit(f"{folder} has no exported model: run gpt2.py export")
    return folder / "reference"


def run(program, *words):
    done = subprocess.run([program, *map(str, words)], stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(done.returncode)  # the program has said why
    return done.stdout.split()


def generate(args):
    """Continue a text."""
    tokenizer = AutoTokenizer.from_pretrained(reference_in(args.folder))
    prompt = tokenizer.encode(args.text) or [tokenizer.bos_token_id]
    tokens = run(args.program, "generate", args.folder, args.steps, args.top_k, args.temperature, args.seed, *prompt)
    print(args.text + tokenizer.decode([int(token) for token in tokens]))


def check(args):
    """Compare logits and greedy tokens with those of the reference implementation."""
    tokenizer = AutoTokenizer.from_pretrained(reference_in(args.folder))
    model = GPT2LMHeadModel.from_pretrained(reference_in(args.folder)).eval()
    prompt = tokenizer.encode(args.text) or [tokenizer.bos_token_id]
    logits = torch.tensor([float(x) for x in run(args.program, "logits", args.folder, *prompt)])
    tokens = [int(x) for x in run(args.program, "generate", args.folder, args.steps, 1, 1, 0, *prompt)]
    expected = model(torch.tensor([prompt + tokens[:-1]])).logits[0, len(prompt) - 1 :]

    error = (logits - expected[0]).abs().max().item()
    shortfall = expected.max(1).values - expected[range(len(tokens)), tokens]
    print(f"the logits differ by at most {error:.2g}")
    print(f"{(shortfall == 0).sum()} of {len(tokens)} tokens are the reference's likeliest")
    sys.exit(not (error <= args.tolerance and (shortfall <= args.tolerance).all()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for action in export, generate, check:
        command = commands.add_parser(action.__name__, help=action.__doc__)
        command.set_defaults(action=action)
        command.add_argument("folder", type=Path)
        if action is export:
            command.add_argument("--model", default="openai-community/gpt2", help="or distilbert/distilgpt2")
            continue
        command.add_argument("text")
        command.add_argument("--program", default="build/examples/gpt2")
        command.add_argument("--steps", type=int, default=30)
        if action is check:
            command.add_argument("--tolerance", type=float, default=0.01, help="for a logit; bf16 needs more")
            continue
        command.add_argument("--top-k", type=int, default=1)
        command.add_argument("--temperature", type=float, default=1)
        command.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    try:
        with torch.no_grad():
            args.action(args)
    except OSError as failure:
        sys.exit(f"gpt2.py: {failure}")


if __name__ == "__main__":
    main()
