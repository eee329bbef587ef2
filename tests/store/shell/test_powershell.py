"""PowerShell's file commands: what the model says, and for each case in `fixtures`, what PowerShell really did."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ckpt_tui.store.base.system.shells import for_powershell
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.facts.events import Actor, Author
from ckpt_tui.store.shell.kinds import ShellKind
from ckpt_tui.store.shell.model import may_write, operations_of
from tests.store.real_shell import UNSURE, File, is_in_a_gap, modelled, predicted

RECORDED = Path(__file__).parents[2] / "fixtures/powershell.json"
PWSH = shutil.which("pwsh")
FILES = {"a.txt": "one\n", "b.txt": "two\n", ".c.txt": "dot\n", "src/x.py": "x = 1\n", "src/[id].py": "id\n"}
FILES |= {"src/i.py": "i\n", "lib/y.py": "y = 2\n", "my notes.md": "mine\n"}

KNOWN = [
    r"Remove-Item .\a.txt",
    r"remove-item -Path a.txt, 'my notes.md' -Force",
    r"ri -r -fo .\src",
    r"Remove-Item -LiteralPath 'src\[id].py'",
    r"Remove-Item src -Recurse -Confirm:$false -ErrorAction SilentlyContinue; Get-ChildItem",
    r"Remove-Item a.txt -WhatIf",
    r"Remove-Item missing.txt; del b.txt # Remove-Item a.txt",
    r"Move-Item a.txt c.txt",
    r"Move-Item -Destination .\lib\ -Path a.txt",
    r"Move-Item a.txt b.txt -Force",
    r"Move-Item src lib",
    r"Move-Item src app",
    r"Move-Item a.txt, b.txt lib",
    r"Rename-Item src\x.py z.py",
    r"Rename-Item -Path src -NewName app",
    r"Copy-Item a.txt b.txt",
    r"Copy-Item a.txt lib; Remove-Item a.txt",
    r"Copy-Item -Recurse src app",
    r"Copy-Item -Recurse -Force src lib",
    r"Copy-Item src app",
    r"New-Item new.txt",
    r"New-Item a.txt; Get-Date",
    r"New-Item -ItemType File -Force a.txt | Out-Null",
    r"New-Item -ItemType File -Force -Path deep\er\n.txt -Value 'made'",
    r"New-Item -Path src -Name n.py -ItemType file",
    r"New-Item -ItemType Directory -Force out | Out-Null; Move-Item -Force a.txt out",
    r"Set-Content a.txt 'it''s'",
    r"Set-Content -Path a.txt -Value first, 'second line' -Encoding ASCII",
    r'Set-Content a.txt -NoNewline -Value "tab`t""q"" `$5 100% $ `n"',
    "@'\nline $one\n\n  'two'\n'@ | Set-Content src\\new.py",
    '$name = \'shop\'\n$text = @"\nhello $name\n"@\nSet-Content -Path "src\\$name.py" `\n  -Value $text',
    r"'more' | Add-Content a.txt -Encoding ascii",
    r"Write-Output hello world | Set-Content a.txt",
    r"Set-Content a.txt 'café' -Encoding utf8NoBOM",
    r"Clear-Content b.txt",
    r"Set-Location src; Remove-Item x.py, ..\a.txt",
    r"Push-Location src; Pop-Location; Remove-Item a.txt",
    r"cd src && Move-Item x.py ..\lib",
    r"$folder = '.\src'; Remove-Item $folder\x.py",
    r"$env:MODE = 'x'; Remove-Item Env:\MODE; Get-Content a.txt 2>$null | Select-Object -First 1",
]
LEFT_OPEN = [
    r"echo hello > a.txt",
    r"'x' | Out-File -Append .\a.txt",
    r"Get-Date | Tee-Object -FilePath new.txt",
    r"Add-Content a.txt more",
    r"Set-Content a.txt 'café'",
    r"Set-Content a.txt x -Encoding utf8",
    r"Set-Content a.txt 0x10",
    r"Set-Content nowhere\a.txt x; Get-Date",
    r"(Get-Content a.txt) -replace 'one', '1' | Set-Content a.txt",
    r"(Get-Content a.txt -Raw).Replace('one', '1') | Set-Content a.txt -NoNewline",
    r"Remove-Item *.txt -Force",
    r"Remove-Item src\[id].py",
    r"Remove-Item src -Recurse -Include x.py",
    r"Get-ChildItem src -Filter *.py | Remove-Item",
    r"Get-ChildItem *.txt | Rename-Item -NewName { $_.Name + '.old' }",
    r"Get-Item a.txt | Move-Item -Destination lib",
    r"Get-Item a.txt | ForEach-Object Delete",
    r"(Get-Item a.txt).Delete()",
    r"[IO.File]::WriteAllText((Join-Path $PWD a.txt), 'x')",
    r"Move-Item a.txt b.txt; Get-Date",
    r"Rename-Item a.txt b.txt -Force; Get-Date",
    r"Move-Item a.txt b.txt",
    r"if (Test-Path a.txt) { Remove-Item a.txt } else { Remove-Item b.txt }",
    r"foreach ($f in 'a.txt', 'b.txt') { Remove-Item $f }",
    r"$f = 'a.txt'; if ($true) { $f = 'b.txt' }; Remove-Item $f",
    r"$f = 'a'; Remove-Item ($f + '.txt')",
    r"Set-Location nowhere; Remove-Item a.txt",
    r"if ($true) { cd src }; Remove-Item x.py",
    r"Get-Item missing && Remove-Item a.txt; Get-Date",
    r"Get-Date || Remove-Item a.txt",
    r"exit; Remove-Item a.txt",
    r'Write-Host "$(Remove-Item a.txt)"',
    r"@{ gone = Remove-Item a.txt }",
    r"$WhatIfPreference = $true; Remove-Item a.txt",
    r"function Remove-Item { }; Remove-Item a.txt",
    r"Invoke-Expression 'cd src'; Remove-Item x.py",
    r"& { Remove-Item a.txt }",
    r"& 'Remove-Item' $('a.txt')",
    r"$options = @{ Path = 'a.txt' }; Remove-Item @options",
    r"Remove-Item ‘a.txt’",
    "Write-Host @'\n'@\nRemove-Item a.txt\nWrite-Host @'\nx\n'@",
]
QUIET = [
    r"Get-ChildItem -Recurse | Where-Object { $_.Length -gt 1kb } | Sort-Object Length | Select-Object -First 5",
    r"gci src | select Name, @{ Name = 'KB'; Expression = { [math]::Round($_.Length / 1KB, 1) } } | ft",
    r"Get-Content .\a.txt -Tail 20; Select-String -Path src\*.py -Pattern 'a > b'",
    r"if (Test-Path a.txt) { Write-Host 'yes' } else { Write-Host 'no' }",
    r'Get-ChildItem | ForEach-Object { "$($_.Name): $($_.Length)" }',
    r"[Console]::OutputEncoding = [Text.Encoding]::UTF8; git status --short; git.exe log --oneline -5",
    r".\.venv\Scripts\Activate.ps1; $env:CI = '1'; python -m pytest -q 2>&1 | Select-Object -Last 5",
    r'& "C:\p\.venv\Scripts\python.exe" -m mypy src; npm.cmd test *> $null; .\gradlew.bat test',
    r"Invoke-RestMethod http://localhost:3000/health | ConvertTo-Json",
]


def run_in(program, command, folder):
    """Whether it succeeded, and the files that it changed; None for one that is gone."""
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    words = [program, "-NoProfile", "-NonInteractive", "-Command", command]
    done = subprocess.run(words, cwd=folder, env=os.environ | quiet, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode in (0, 1), f"PowerShell did not start: {done.stderr}"
    paths = filter(Path.is_file, folder.rglob("*"))
    after = {path.relative_to(folder).as_posix(): path.read_bytes().decode("latin-1") for path in paths}
    changed = {name: after.get(name) for name in sorted({*FILES, *after}) if after.get(name) != FILES.get(name)}
    return {"succeeded": done.returncode == 0, "changed": changed}


def left_open(command, outcome, folder, shell):
    """Fails on a wrong prediction."""

    def files(texts):
        return {str(folder / name): File(text.encode("latin-1")) for name, text in texts.items() if text is not None}

    before, after = files(FILES), files(FILES | outcome["changed"])
    run = CommandRun(Actor(Author.COMMAND, 10, 11, command=command), str(folder), outcome["succeeded"], shell)
    commands = modelled([run], folder, before)
    prediction = predicted(commands, before)
    paths = after.keys() | prediction.keys()
    unsure = {path for path in paths if prediction.get(path) is UNSURE or is_in_a_gap(path, commands)}
    assert {path: prediction.get(path) for path in paths - unsure} == {path: after.get(path) for path in paths - unsure}
    return unsure


@pytest.mark.parametrize("command", KNOWN + LEFT_OPEN)
def test_the_model_says_what_powershell_did_or_that_it_does_not_know(shop, command):
    outcome = json.loads(RECORDED.read_bytes())["commands"][command]
    assert bool(left_open(command, outcome, shop, ShellKind.POWERSHELL)) == (command in LEFT_OPEN)


@pytest.mark.powershell
@pytest.mark.parametrize("program", [PWSH, shutil.which("powershell")], ids=["pwsh", "powershell"])
@pytest.mark.parametrize("command", KNOWN + LEFT_OPEN)
def test_the_model_is_never_wrong_about_this_machines_powershell(shop, program, command):
    if program is None:
        pytest.skip("that PowerShell is not installed")
    shell = ShellKind.POWERSHELL_ON_WINDOWS if sys.platform == "win32" else ShellKind.POWERSHELL
    unsure = left_open(command, run_in(program, command, shop), shop, shell)
    assert unsure or command in KNOWN


@pytest.mark.powershell
@pytest.mark.skipif(PWSH is None, reason="PowerShell is not installed")
def test_the_resume_command_works_in_powershell(home, fake_claude):
    fake_claude("open('ran', 'w').write(' '.join(sys.argv[1:]))")
    (folder := home / "it's [a] $HOME & ‘more’").mkdir()
    for place in (home / "missing", folder):
        run_in(PWSH, for_powershell(str(place), ["claude", "--resume", "1234"], {}), home)
    assert [(path, path.read_text()) for path in home.rglob("ran")] == [(folder / "ran", "--resume 1234")]


def test_commands_that_could_not_have_written_raise_no_doubt():
    assert [command for command in QUIET if may_write(command, ShellKind.POWERSHELL)] == []


def test_lines_end_as_they_do_on_the_system_where_it_ran():
    (operation,) = operations_of("Set-Content a.txt one, two", ShellKind.POWERSHELL_ON_WINDOWS)
    assert operation.action.data == b"one\r\ntwo\r\n"


def test_a_programs_status_may_hide_that_a_later_cmdlet_failed():
    (operation,) = operations_of("git status; Move-Item a b", ShellKind.POWERSHELL)
    assert not operation.certain


if __name__ == "__main__":
    # python -m tests.store.shell.test_powershell records the cases again, with a `pwsh` that is not on Windows.
    outcomes = {}
    for case in KNOWN + LEFT_OPEN:
        with tempfile.TemporaryDirectory() as scratch:
            outcomes[case] = run_in(PWSH, case, Path(scratch))
    release = subprocess.check_output([PWSH, "--version"], text=True).strip()
    RECORDED.write_text(json.dumps({"release": release, "commands": outcomes}, indent=1) + "\n")
