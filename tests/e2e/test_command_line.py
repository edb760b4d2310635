"""The conventions of the command line, and that all its descriptions agree."""

import functools
import os
import re
import signal
import subprocess

import pytest
from harness import SOURCE, STACKVIEW, require, run, stackview
from terminal import Terminal

OPTION = r"--[a-z][a-z-]*"


@functools.cache
def options_by_command():
    """What --help lists."""
    commands = re.search(r"Commands:\n(.*?)\n\n", stackview("--help").stdout, re.DOTALL)[1]
    return {
        command: set(
            re.findall(rf"^  (?:-\w,|   ) ({OPTION})", stackview(command, "-h").stdout, re.M)
        )
        for command in re.findall(r"^  (\w+)", commands, re.M)
    }


def test_usage_errors_exit_with_2_and_failures_with_1(tmp_path):
    assert "did you mean 'report'?" in stackview("reprot", "x", status=2, cwd=tmp_path).stderr
    done = stackview("report", "x", "--inlne", "off", status=2)
    assert "did you mean --inline?" in done.stderr and "report --help" in done.stderr
    assert "\\x1b" in stackview("info", "no\033such.db", status=1).stderr
    assert re.fullmatch(r"stackview \d+\.\d+\.\d+\n", stackview("--version").stdout)


def test_a_failed_write_is_an_error_and_a_closed_pipe_is_quiet():
    with open("/dev/full", "w") as full:
        done = subprocess.run([STACKVIEW, "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([STACKVIEW, "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_help_says_what_the_program_does():
    assert stackview("--help").stdout.splitlines()[2].startswith("Record profiles")


def test_help_fits_a_narrow_terminal_and_repeats_no_option():
    assert len(options_by_command()) > 10
    for command in options_by_command():
        text = stackview("help", command).stdout
        assert max(map(len, text.splitlines())) <= 80
        spellings = re.findall(
            rf"(?<=^  )-\w(?=,)|(?<=^.{{6}}){OPTION}(?=\s)", text.split("Options:")[1], re.M
        )
        assert len(spellings) == len(set(spellings)), command


def test_the_man_page_lists_what_help_does():
    page = stackview("manual").stdout
    assert run("groff", "-man", "-ww", "-z", input=page).stderr == ""
    sections = dict(
        re.findall(r'^\.SS "(.*?)"\n(.*?)(?=^\.S)', page.replace("\\-", "-"), re.M | re.S)
    )

    def listed(text):
        return set(re.findall(rf"^\.TP\n.*?\\fB({OPTION})", text, re.M))

    for command, options in options_by_command().items():
        [text] = [text for title, text in sections.items() if title.split()[1] == command]
        groups = re.findall(r"\\fI(\w+ options)", text)
        assert (
            listed(text).union({"--help"}, *(listed(sections[name]) for name in groups)) == options
        )


def test_the_manual_names_every_command():
    overview = (SOURCE / "docs" / "commands.md").read_text()
    assert all(f"`stackview {command}" in overview for command in options_by_command())


def in_bash(script, lines):
    program = """source "$1"; shift
        for line; do
            read -ra COMP_WORDS <<<"${line//=/ = }"; [[ $line != *' ' ]] || COMP_WORDS+=('')
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _stackview; echo "${COMPREPLY[*]}"
        done"""
    return run("bash", "-c", program, "bash", script, *lines).stdout.splitlines()


def in_fish(script, lines):
    program = "source $argv[1]; for line in $argv[2..]; echo (complete -C $line | cut -f1); end"
    return run("fish", "--no-config", "-c", program, script, *lines).stdout.splitlines()


def in_zsh(script, lines):
    """zsh completes only in its line editor, where one key inserts every match."""
    require("zsh")
    (script.parent / ".zshrc").write_text(
        f"PS1=ready; fpath=({script.parent} $fpath); autoload compinit; compinit -u -D\n"
        "zle -C every complete-word _generic; bindkey '^A' every\n"
        "zstyle ':completion:every:*' completer _all_matches _complete\n"
        "zstyle ':completion:every:*' insert true\n"
        'keep() { print -r -- "$BUFFER" >>$ZDOTDIR/lines; BUFFER= }; zle -N keep\n'
        "bindkey '^B' keep\n"
    )
    shell = Terminal("-d", program="zsh", env={"ZDOTDIR": str(script.parent)}, ready=None)
    with shell:
        shell.wait_for("ready")
        shell.stream = None
        shell.send("".join(f"{line}\x01\x02" for line in lines) + "exit 0\r")
        shell.wait_for_exit()
    results = (script.parent / "lines").read_text().splitlines()
    return [result[line.rindex(" ") :] for line, result in zip(lines, results, strict=True)]


@pytest.mark.parametrize("shell, complete", [("bash", in_bash), ("fish", in_fish), ("zsh", in_zsh)])
def test_completion_offers_what_help_lists(shell, complete, tmp_path, monkeypatch):
    script = tmp_path / "_stackview"
    script.write_text(stackview("manual", "--format", shell).stdout)
    (tmp_path / "work" / "somewhere").mkdir(parents=True)
    (tmp_path / "work" / "some.db").touch()
    monkeypatch.chdir(tmp_path / "work")
    expected = {f"stackview {name} --": options for name, options in options_by_command().items()}
    expected |= {
        "stackview some.db --": options_by_command()["browse"],
        "stackview re": {"record", "report"},
        "stackview report --names ": {"short", "full", "raw"},
        "stackview report --names=f": {"full"},
        "stackview import --symfs so": {"somewhere"},
        "stackview info some.": {"some.db"},
    }
    for line, offer in zip(expected, complete(script, list(expected)), strict=True):
        words = {word.rstrip("=/").removeprefix("--names=") for word in offer.split()}
        assert words == expected[line], line
