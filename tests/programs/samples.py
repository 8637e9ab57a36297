"""Bots that run with their language's usual command, and have no bot.toml."""

from pathlib import Path

SUBMISSIONS = Path(__file__).parents[1] / "data/submissions"

FIRST = "def choose(turn):\n    return turn.legal_actions[0]\n"
ENDLESS = "def search():\n    while True: pass\ndef choose(turn):\n    return search()\n"
C_MAIN = r"""#include <stdio.h>
#include "brain.h"
int main(void) {
    char line[4096], id[32], action[8];
    while (fgets(line, sizeof line, stdin)) {
        if (is_hello(line)) puts("ready");
        if (sscanf(line, "turn %31s %*s %*s %*s %*s %*s %7s", id, action) == 2)
            printf("play %s %s\n", id, action);
        fflush(stdout);
    }
}
"""
JAVA_MAIN = (SUBMISSIONS / "java-heap/Main.java").read_text().replace("25_000_000", "1")
USING_CELL = JAVA_MAIN.replace("/*X*/", "new Cell();")
GO_MAIN = (SUBMISSIONS / "go-build/main.go").read_text()
JS_LINES = """require("readline").createInterface({input: process.stdin}).on("line", line => {
    const w = line.split(" ");
    if (w[0] == "hello") console.log("ready");
    if (w[0] == "turn") console.log("play", w[1], w[7]);
});
"""
RUST_MAIN = """mod brain;
fn main() {
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let w: Vec<_> = line.split(' ').collect();
        if w[0] == "hello" { println!("ready") }
        if w[0] == "turn" { println!("play {} {}", w[1], w[brain::FIRST]) }
    }
}
"""
RUST_BRAIN = "pub const FIRST: usize = 7;"
PROJECTS = {
    "Python files": {
        "main.py": "from search import choose\n",
        "search.py": FIRST,
        "train.py": "raise SystemExit\n",
    },
    "Python in src, with data above it": {
        "src/main.py": "from search import choose\nopen('weights.txt')\n",
        "src/search.py": FIRST,
        "weights.txt": "1",
    },
    "C with a folder named bot": {
        "main.c": C_MAIN,
        "bot/brain.h": "int is_hello(char *line);\n",
        "bot/brain.c": "int is_hello(char *line) { return *line == 'h'; }\n".encode("utf-16"),
        "bot/tune.c": "int main(void) {}\n",
    },
    "JavaScript files": {
        "bot.toml": "players = [2]",
        "index.js": 'require("./lines.js");\n',
        "lines.js": JS_LINES,
    },
    "Java in a package, as Windows saves it": {
        "README.md": "",
        "src/fish/Main.java": f"package fish;\n{USING_CELL}".encode("utf-8-sig"),
        "src/fish/Cell.java": "package fish; // Gr\u00f6\u00dfe\nclass Cell {}".encode("cp1252"),
        "src/fish/CellTest.java": "import org.junit.Test;",
    },
    "Java whose main class comes second": {"bot.java": f"class Cell {{}}\n{USING_CELL}"},
    "Go files": {
        "main.go": GO_MAIN.replace("w[7]", "w[first]"),
        "brain.go": "package main\nconst first = 7\n",
    },
    "Rust files": {"main.rs": RUST_MAIN, "brain.rs": RUST_BRAIN},
    "a Cargo project": {
        "Cargo.toml": '[package]\nname = "mine"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/main.rs": RUST_MAIN,
        "src/brain.rs": RUST_BRAIN,
    },
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
