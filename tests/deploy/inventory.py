"""Writes THIRD-PARTY-LICENSES.txt, RUST-LICENSES.html and sbom.cdx.json into a folder, for what the binary holds."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from support import ROOT, Json

NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


@dataclass
class Native:
    """C code that a crate carries."""

    name: str
    folder: str
    licence: str
    repository: str
    # The header that has the version, where that of the crate does not end in it.
    header: str = ""
    notice: str = "LICENSE"
    tag_prefix: str = "v"


NATIVE = {
    "rdkafka-sys": Native("librdkafka", "librdkafka", "BSD-2-Clause", "confluentinc/librdkafka"),
    "tikv-jemalloc-sys": Native(
        "jemalloc", "jemalloc", "BSD-2-Clause", "jemalloc/jemalloc", notice="COPYING", tag_prefix=""
    ),
    "zstd-sys": Native("zstd", "zstd", "BSD-3-Clause", "facebook/zstd"),
    # Linked in only where the build finds no zlib on the system.
    "libz-sys": Native("zlib", "src/zlib", "Zlib", "madler/zlib", "zlib.h"),
}
# ring's own notices cover its C code. The next two link the user's libraries, and the last two link nothing.
LINKS_WITHOUT_ENTRY = {"ring", "openssl-sys", "libmqm-sys", "k8s-openapi", "rayon-core"}


def output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def dependency_graph(packages: dict[str, Json]) -> dict[str, set[str]]:
    """By "NAME vVERSION". `cargo metadata` alone would count what only the tests' features bring in."""
    tree = "cargo tree --locked -p mqferry-server --edges normal --prefix depth --format :{p}"
    graph: dict[str, set[str]] = {}
    path: list[str] = []
    for line in output(*tree.split()).splitlines():
        depth, package = line.split(":", 1)
        name = " ".join(package.split()[:2])
        if name not in packages:
            sys.exit(f"cargo tree has printed an unknown package: {line}")
        path[int(depth) :] = [name]
        graph.setdefault(name, set())
        if len(path) > 1:
            graph[path[-2]].add(name)
    return graph


def licence(package: Json) -> str:
    if not package["license"]:
        sys.exit(f"{package['name']} names no licence")
    return re.sub(r"\s*/\s*", " OR ", package["license"])


def notices(folder: Path) -> list[Path]:
    """At any depth, since a crate may hold code from elsewhere."""
    paths = (path for path in folder.rglob("*") if NOTICE.match(path.name) and path.suffix != ".rs")
    return sorted(path for path in paths if path.is_file())


def native_version(package: Json, native: Native) -> str:
    if not native.header:
        return package["version"].split("+")[1].removeprefix(f"{native.name}.")
    header = (Path(package["manifest_path"]).parent / native.folder / native.header).read_text()
    return re.findall(r'#define \w+_VERSION "(.+)"', header)[0]


def licence_texts(crates: list[Json], standard: Path) -> str:
    users: dict[str, list[str]] = defaultdict(list)
    lines = ["mqferry holds the following software. RUST-LICENSES.html covers Rust's standard library.", ""]
    for package in crates:
        name, folder = f"{package['name']} {package['version']}", Path(package["manifest_path"]).parent
        lines.append(f"{name}: {licence(package)}, {package['repository'] or 'no repository named'}")
        own = notices(folder)
        if native := NATIVE.get(package["name"]):
            title, source = f"{native.name} {native_version(package, native)}", folder / native.folder
            lines.append(f"{title} (C): {native.licence}, https://github.com/{native.repository}")
            if not (source / native.notice).is_file():
                sys.exit(f"{source} has no {native.notice}")
            for path in source.glob(f"{native.notice}*"):
                users[path.read_text(errors="replace").strip()].append(f"{title} ({path.name})")
            own = [path for path in own if path.parent == folder]
        for path in own:
            users[path.read_text(errors="replace").strip()].append(f"{name} ({path.relative_to(folder)})")
        if not own:
            users[standard_text(package, standard)].append(f"{name}, which ships no text of its own")
    for text, names in sorted(users.items(), key=lambda entry: min(entry[1])):
        lines += ["", "=" * 80, *sorted(names), "=" * 80, "", text]
    return "\n".join(lines) + "\n"


def standard_text(package: Json, standard: Path) -> str:
    for choice in licence(package).split(" OR "):
        if (path := standard / f"{choice}.txt").is_file():
            authors = ", ".join(package["authors"]) or f"the authors of {package['name']}"
            return path.read_text().replace("<year> <copyright holders>", authors).strip()
    sys.exit(f"{package['name']} ships no licence text, and {standard} has none for {licence(package)}")


def component(name: str, version: str, expression: str, purl: str) -> Json:
    entry = {"type": "library", "bom-ref": f"{name} v{version}", "name": name, "version": version}
    return entry | {"licenses": [{"expression": expression}]} | ({"purl": purl} if purl else {})


def bill_of_materials(packages: dict[str, Json], graph: dict[str, set[str]]) -> Json:
    locked = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    checksums = {f"{entry['name']} v{entry['version']}": entry.get("checksum") for entry in locked}
    components, root = [], next(iter(graph))
    for reference in list(graph):
        package = packages[reference]
        purl = f"pkg:cargo/{package['name']}@{quote(package['version'])}" if package["source"] else ""
        components.append(component(package["name"], package["version"], licence(package), purl))
        if checksums[reference]:
            components[-1]["hashes"] = [{"alg": "SHA-256", "content": checksums[reference]}]
        if native := NATIVE.get(package["name"]):
            version = native_version(package, native)
            purl = f"pkg:github/{native.repository}@{native.tag_prefix}{version}"
            components.append(component(native.name, version, native.licence, purl))
            graph[reference].add(components[-1]["bom-ref"])
            graph[components[-1]["bom-ref"]] = set()
        elif package["links"] and package["name"] not in LINKS_WITHOUT_ENTRY:
            sys.exit(f"{package['name']} links native code. Describe it in {__file__}")
    rust = output("rustc", "--version").split()[1]
    components.append(component("rust-std", rust, "MIT OR Apache-2.0", f"pkg:github/rust-lang/rust@{rust}"))
    graph[root].add(components[-1]["bom-ref"])
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"component": components[0] | {"type": "application", "name": "mqferry"}},
        "components": sorted(components[1:], key=lambda entry: entry["bom-ref"]),
        "dependencies": [{"ref": name, "dependsOn": sorted(graph[name])} for name in sorted(graph)],
    }


def main(folder: Path) -> None:
    host = output("rustc", "--print", "host-tuple")
    metadata = output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={host}")
    packages = {f"{entry['name']} v{entry['version']}": entry for entry in json.loads(metadata)["packages"]}
    graph = dependency_graph(packages)
    rust = Path(output("rustc", "--print", "sysroot")) / "share/doc/rust"
    if not (rust / "COPYRIGHT-library.html").is_file():
        sys.exit(f"{rust} lacks the standard library's licences. A toolchain from rustup has them")
    shutil.copy(rust / "COPYRIGHT-library.html", folder / "RUST-LICENSES.html")
    crates = [packages[name] for name in sorted(graph) if packages[name]["source"]]
    (folder / "THIRD-PARTY-LICENSES.txt").write_text(licence_texts(crates, rust / "licenses"))
    (folder / "sbom.cdx.json").write_text(json.dumps(bill_of_materials(packages, graph), indent=1) + "\n")


main(Path(sys.argv[1]))
