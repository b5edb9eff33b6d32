"""A Hub on loopback: as much of its HTTP interface as publishing and evaluate.load use."""

import base64
import hashlib
import json
import re
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_may_write"
READ_TOKEN = "hf_may_read"
_REPO = r"((?:spaces|datasets)/[^/]+/[^/]+)"
_LARGE = (".flac", ".parquet")
WINDOW_SECONDS = 300
# The Hub's own words.
_UNPAID = (
    "Static Spaces are free for everyone, but hosting Gradio and Docker Spaces on free cpu-basic "
    "requires a PRO subscription. Subscribe at https://huggingface.co/pro"
)
_TOO_MANY_SPACES = (
    "You have exceeded the rate limit for space creation ({} per day). "
    "You can retry this action in 1 day."
)


@dataclass
class Repository:
    settings: dict
    commits: list = field(default_factory=lambda: [{".gitattributes": b"*.flac filter=lfs\n"}])
    tags: dict = field(default_factory=dict)

    def at(self, revision):
        return self.commits[-1] if revision == "main" else self.tags.get(revision)

    @property
    def sdk(self):
        """The card decides, once there is one."""
        stated = re.search(rb"(?m)^sdk: (\w+)", self.at("main").get("README.md", b""))
        return stated[1].decode() if stated else self.settings["sdk"]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.large_files = {}
        self.requests = []
        # A part of a path, and the status with which to refuse it.
        self.refuse = {}
        # The files that a new Space starts with.
        self.template = {}
        self.paid = True
        self.spaces_a_day = 20
        # Requests in one window: a free account's to the API, and an anonymous caller's for files.
        self.limits = {"api": 1000, "resolvers": 3000}
        self.new_window()

    def new_window(self):
        self.used, self.window_start = Counter(), time.monotonic()


@contextmanager
def running_hub():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        path = unquote(urlsplit(self.path).path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, path))
        if not self.is_within_limit("resolvers" if "/resolve/" in path else "api"):
            return self.fail(429, "Too many requests")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.command == "POST" and token != TOKEN:
            return self.fail(403 if token == READ_TOKEN else 401, "You may not write here")
        for part, status in self.server.refuse.items():
            if part in path:
                return self.fail(status, "Not today")
        for pattern, action in {
            r"/api/repos/create": self.create,
            r"/api/validate-yaml": lambda: self.send({}),
            rf"/api/{_REPO}(?:/revision/main)?": self.describe,
            rf"/api/{_REPO}/tree/([^/]+)/?": self.tree,
            rf"/api/{_REPO}/preupload/main": self.preupload,
            rf"/api/{_REPO}/commit/main": self.commit,
            rf"/api/{_REPO}/tag/main": self.tag,
            rf"/{_REPO}\.git/info/lfs/objects/batch": self.plan_large_files,
            r"/large/(\w+)": self.store_large_file,
            rf"/{_REPO}/resolve/([^/]+)/(.+)": self.resolve,
        }.items():
            if found := re.fullmatch(pattern, path):
                return action(*found.groups())
        return self.fail(404, "Not found")

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def is_within_limit(self, bucket):
        """The Hub counts in fixed windows, and states the limit in every answer."""
        hub = self.server
        if time.monotonic() - hub.window_start >= WINDOW_SECONDS:
            hub.new_window()
        hub.used[bucket] += 1
        left = hub.limits[bucket] - hub.used[bucket]
        seconds = WINDOW_SECONDS - int(time.monotonic() - hub.window_start)
        policy = f'"fixed window";"{bucket}";q={hub.limits[bucket]};w={WINDOW_SECONDS}'
        self.limit_headers = [
            ("RateLimit", f'"{bucket}";r={max(left, 0)};t={seconds}'),
            ("RateLimit-Policy", policy),
        ]
        return left >= 0

    def send(self, content, status=200, headers=()):
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
            headers = [*headers, ("Content-Type", "application/json")]
        self.send_response(status)
        for name, value in [*headers, *self.limit_headers, ("Content-Length", len(content))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def fail(self, status, message):
        self.send({"error": message}, status, [("X-Error-Message", message)])

    def files(self, repo, revision):
        repository = self.server.repositories.get(repo)
        return repository and repository.at(revision)

    def create(self):
        settings = json.loads(self.body)
        repo = f"{settings['type']}s/{settings['organization']}/{settings['name']}"
        hub, url = self.server, f"{self.server.url}/{repo}"
        # Even for a Space that exists, which huggingface_hub's create_repo allows for.
        if settings.get("sdk", "static") != "static" and not hub.paid:
            return self.fail(402, _UNPAID)
        if repo in hub.repositories:
            return self.send({"error": "You already created this repo", "url": url}, 409)
        spaces = sum(name.startswith("spaces/") for name in hub.repositories)
        if settings["type"] == "space" and spaces >= hub.spaces_a_day:
            return self.fail(429, _TOO_MANY_SPACES.format(hub.spaces_a_day))
        hub.repositories[repo] = Repository(settings)
        if settings["type"] == "space":
            hub.repositories[repo].commits[0].update(hub.template)
        return self.send({"url": url})

    def describe(self, repo):
        if repo not in self.server.repositories:
            return self.send(
                {"error": "Repository not found"}, 404, [("X-Error-Code", "RepoNotFound")]
            )
        return self.send({"id": repo.partition("/")[2], "sdk": self.server.repositories[repo].sdk})

    def tree(self, repo, revision):
        if not (files := self.files(repo, revision)):
            return self.fail(404, "Invalid rev id")
        return self.send([_entry(path, content) for path, content in files.items()])

    def preupload(self, repo):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(_LARGE) else "regular" for path in paths}
        self.send(
            {"files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]}
        )

    def plan_large_files(self, repo):
        objects = [
            {**wanted, "actions": {"upload": {"href": f"{self.server.url}/large/{wanted['oid']}"}}}
            for wanted in json.loads(self.body)["objects"]
        ]
        self.send({"transfer": "basic", "objects": objects})

    def store_large_file(self, digest):
        self.server.large_files[digest] = self.body
        self.send({})

    def commit(self, repo):
        commits = self.server.repositories[repo].commits
        files = dict(commits[-1])
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.large_files[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        commits.append(files)
        commit = f"{len(commits):040x}"
        self.send({"commitUrl": f"{self.server.url}/{repo}/commit/{commit}", "commitOid": commit})

    def tag(self, repo):
        repository, tag = self.server.repositories[repo], json.loads(self.body)["tag"]
        if tag in repository.tags:
            return self.fail(409, "The tag exists")
        repository.tags[tag] = repository.commits[-1]
        return self.send({})

    def resolve(self, repo, revision, path):
        content = (self.files(repo, revision) or {}).get(path)
        if content is None:
            return self.fail(404, "Entry not found")
        commit = f"{len(self.server.repositories[repo].commits):040x}"
        headers = [("ETag", f'"{_git_id(content)}"'), ("X-Repo-Commit", commit)]
        return self.send(content, headers=headers)


def _git_id(content):
    return hashlib.sha1(f"blob {len(content)}\0".encode() + content).hexdigest()


def _entry(path, content):
    entry = {"type": "file", "path": path, "size": len(content), "oid": _git_id(content)}
    if not path.endswith(_LARGE):
        return entry
    large = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return {**entry, "oid": _git_id(b"a pointer"), "lfs": large}
