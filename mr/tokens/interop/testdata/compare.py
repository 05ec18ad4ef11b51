"""compare.py WORDCOUNT DIR CHECK: fails unless the command counts as jieba or tiktoken does."""

import glob, gzip, json, os, random, re, subprocess, sys
from collections import Counter

import jieba, tiktoken
from tiktoken_ext import openai_public

command, folder, check = sys.argv[1:]
recipes = open("../../../docs/recipes.md", encoding="utf-8").read()
os.chdir(folder)


def read(pattern):
    paths = [p for p in sorted(glob.glob(pattern)) if not p.endswith((".dat", ".u8"))]
    assert paths, f"no file matches {pattern}"
    data = (open(p, "rb").read() for p in paths)
    return "".join((gzip.decompress(d) if d[:2] == b"\x1f\x8b" else d).decode("utf-8", "ignore") for d in data)


chinese = read("/usr/share/games/fortunes/chinese") + read("/usr/share/debian-reference/*.zh-cn.txt.gz")
mixed = chinese + read("/usr/share/debian-reference/*.ja.txt.gz") + read("/usr/share/games/fortunes/ru/*")
random.seed(1)
mixed += "".join(random.choices("aAsSlLeſ''  \n\r\t\x1c\x85" "1!/яЯǅ中ʰ\u0301\ufe0f²٣\u00a0\u3000。😀हि", k=300_000))


def count(text, *flags):
    with open("text", "w", encoding="utf-8", newline="") as file:
        file.write(text)
    subprocess.run([command, *flags, "--text", "--format", "jsonl", "-o", "pieces.jsonl", "text"], check=True)
    return Counter({row["key"]: row["count"] for row in map(json.loads, open("pieces.jsonl", "rb"))})


def same(got, want):
    assert got == want, f"too many: {(got - want).most_common(9)}; too few: {(want - got).most_common(9)}"
    print(f"{want.total()} tokens, {len(want)} keys")


def encoding(name, pieces):
    """Has tiktoken's own pattern, and a token for each byte and each of the pieces."""
    openai_public.load_tiktoken_bpe = lambda *_, **__: {}  # it would download the vocabulary
    vocabulary = dict.fromkeys([bytes([b]) for b in range(256)] + [piece.encode() for piece in pieces])
    pattern = getattr(openai_public, name)()["pat_str"]
    return tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks={v: i for i, v in enumerate(vocabulary)}, special_tokens={})


if check == "jieba":
    runs = re.findall("[\u4e00-\u9fd5]+", chinese)
    # Repeats of a character or two are where cuts tie.
    runs += [random.choice(runs)[: random.randint(1, 2)] * random.randint(3, 7) + random.choice(runs) for _ in range(20_000)]
    jieba.dt.tmp_dir = folder
    dictionary = os.path.join(os.path.dirname(jieba.__file__), "dict.txt")
    # Bigrams tell cuts apart that have the same words in another order.
    want = Counter()
    for words in (jieba.lcut(run, HMM=False) for run in runs):
        want.update(words + [a + " " + b for a, b in zip(words, words[1:])])
    same(count("，".join(runs), "--dictionary", dictionary, "-n", "1-2", "--phrases"), want)
elif check == "recipe":
    documents = [mixed[i : i + 3000] for i in range(0, len(mixed), 30_000)]
    records = "".join(json.dumps({"text": d}) + "\n" for d in documents)
    pieces = count(records, "--field", "text", "-t", "cl100k")
    small = encoding("cl100k_base", [piece[:n] for piece, _ in pieces.most_common(500) for n in (1, 2, 3)])
    tiktoken.get_encoding = lambda _: small
    script = {}
    exec(re.search(r"```python\n(import json, tiktoken.*?)```", recipes, re.S)[1], script)
    assert script["total"] == sum(len(small.encode_ordinary(d)) for d in documents) > pieces.total()
else:
    # A piece that tiktoken finds and we do not has no token, and so comes out in parts.
    got = count(mixed, "-t", check, "--split-size", "64K")
    full = encoding({"gpt2": "r50k_base", "cl100k": "cl100k_base", "o200k": "o200k_base"}[check], got)
    same(got, Counter(t.decode("utf-8", "replace") for t in full.decode_tokens_bytes(full.encode_ordinary(mixed))))
