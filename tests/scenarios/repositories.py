"""Git repositories for the scenarios, and lock files to put in them."""
import hashlib


def git(project, *words, **options):
    return project.run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.invalid", *words, **options)


def import_commits(project, commits):
    """Makes and checks out the branch main. A commit is (subject, {path: text, or None to remove it})."""
    def data(text):
        return f"data {len(text.encode())}\n{text}\n"

    stream = ""
    for day, (subject, files) in enumerate(commits):
        stream += f"commit refs/heads/main\ncommitter Ada <ada@example.invalid> {1735732800 + day * 86400} +0000\n"
        stream += data(subject)
        for path, text in files.items():
            stream += f"D {path}\n" if text is None else f"M 644 inline {path}\n{data(text)}"
    git(project, "init", "--initial-branch=main")
    git(project, "fast-import", "--quiet", input=stream)
    git(project, "reset", "--hard")
    return git(project, "rev-list", "--reverse", "main").stdout.split()


def commit(project, subject, files):
    for path, text in files.items():
        project.write(path, text)
    git(project, "add", *files)
    git(project, "commit", "-m", subject)
    return git(project, "rev-parse", "HEAD").stdout.strip()


def snapshot(project):
    """Every file of the checkout, .git included, with its time and contents."""
    return {path: (path.stat().st_mtime_ns, hashlib.sha1(path.read_bytes()).digest())
            for path in project.path.rglob("*") if path.is_file()}


def row(name, registers, facts=""):
    return (f"sm_80 13.0 - registers={registers} spill_stores=0 spill_loads=0 stack=0 shared_memory=0 "
            f"{facts + ' ' if facts else ''}kernel {name}(float*)\n")


def lock(version=2, **blocks):
    """Each keyword is a source without its .cu, and its value the rows."""
    return ("# kernel-budget baseline. Commit it; change it with `kernel-budget baseline`.\n"
            f"version {version}\n" + "".join(f"\n[{name}.cu]\n{rows}" for name, rows in blocks.items()) + "\nend\n")
