"""A loopback stand-in of the parts of GitHub's REST API that the workflows use.

As GitHub does, it asks for a token with the job's permissions, lists pull requests among issues, gives at
most 100 to a page, and refuses a body that is too long.
"""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from support.loopback import Handler, Response, Server

REPOSITORY = "owner/name"
TOKEN = "ghs_4standin0token9Zq7Lw2Xv5Bn8Mk3Jh6Gf1D"
BOT = "github-actions[bot]"
LIMITS = {"title": 256, "body": 65536}


class WithPatch(Handler):
    do_PATCH = Handler.answer


def reply(status, value):
    return Response(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def refusal(status, message):
    return reply(status, {"message": message})


class GitHub(Server):
    """One repository's issues, and the list of its artifacts."""

    def __init__(self):
        self.issues = []  # each with its `comments`, which the real API gives apart
        self.artifacts = []
        self.permissions = {"issues": "write", "actions": "read"}  # those of the token
        self.login = BOT
        self.before = lambda request: None  # a hook: may return a Response to send instead
        self.clock = 0
        super().__init__(lambda request: self.before(request) or self.serve(request), handler=WithPatch)

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": REPOSITORY}

    def add_issue(self, title, body=None, author=BOT, **keys):
        issue = {
            "number": len(self.issues) + 1,
            "title": title,
            "body": body,
            "state": "open",
            "comments": [],
        }
        self.issues.append({**issue, "user": {"login": author}, **keys})
        return self.touch(self.issues[-1])

    def touch(self, issue):
        self.clock += 1
        issue["updated"] = self.clock
        return issue

    def serve(self, request):
        if not request.headers["User-Agent"]:
            return refusal(403, "Request forbidden by administrative rules")
        if request.headers["Authorization"] not in (f"Bearer {TOKEN}", f"token {TOKEN}"):
            return refusal(401, "Bad credentials")
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        route = re.fullmatch(
            rf"/repos/{REPOSITORY}/(actions/artifacts|issues)(?:/(\d+)(/comments)?)?", url.path
        )
        if not route:
            return refusal(404, "Not Found")
        needed = ("read", "write") if request.method == "GET" else ("write",)
        if self.permissions.get(route[1].partition("/")[0]) not in needed:
            return refusal(403, "Resource not accessible by integration")
        if route[1] != "issues":
            named = [one for one in reversed(self.artifacts) if query.get("name") in (None, one["name"])]
            return reply(200, {"total_count": len(named), "artifacts": page_of(named, query)})
        if request.method == "GET":
            return self.list_issues(query)
        return self.write(request.method, int(route[2] or 0), bool(route[3]), json.loads(request.body))

    def list_issues(self, query):
        found = [
            issue
            for issue in self.issues
            if query.get("state", "open") in ("all", issue["state"])
            and query.get("creator") in (None, issue["user"]["login"])
        ]
        found.sort(key=lambda issue: -issue["updated" if query.get("sort") == "updated" else "number"])
        return reply(200, page_of(found, query))

    def write(self, method, number, is_comment, fields):
        if any(len(fields.get(key) or "") > most for key, most in LIMITS.items()):
            return refusal(422, "Validation Failed")
        if (method, number) == ("POST", 0) and fields.get("title"):
            return reply(201, self.add_issue(fields["title"], fields.get("body"), self.login))
        if not 0 < number <= len(self.issues):
            return refusal(404, "Not Found")
        issue = self.touch(self.issues[number - 1])
        if method == "POST" and is_comment and fields.get("body"):
            issue["comments"].append(fields["body"])
            return reply(201, {"body": fields["body"]})
        if method == "PATCH" and not is_comment and fields.get("state", "open") in ("open", "closed"):
            issue.update(fields)
            return reply(200, issue)
        return refusal(422, "Validation Failed")


def page_of(items, query):
    size = min(int(query.get("per_page", 30)), 100)
    return items[(int(query.get("page", 1)) - 1) * size :][:size]
