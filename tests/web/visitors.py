"""Visitors for the tests of the authors' pages, with a browser and without."""

import re
from urllib.parse import urlencode

FORM = {"content-type": "application/x-www-form-urlencoded"}


class Author:
    """A visitor without a browser, who has signed in and sends the cookie."""

    def __init__(self, web, token):
        self.web, self.token = web, token
        self.cookie = cookie_of(web.get("/", form=f"token={token}"))
        self.secret = self.cookie["cookie"].partition("=")[2]

    def get(self, path, **headers):
        return self.web.get(path, self.cookie | headers)

    def post(self, path, headers={}, **fields):  # noqa: B006
        return self.web.get(path, self.cookie | FORM | headers, urlencode(fields))

    def submit(self, code, path="/me/submit", headers={}):  # noqa: B006
        head = 'content-disposition: form-data; name="file"; filename="bot.py"'
        kind = {"content-type": "multipart/form-data; boundary=cut"}
        body = f"--cut\r\n{head}\r\n\r\n{code}\r\n--cut--\r\n"
        return self.web.get(path, self.cookie | kind | headers, body)


def cookie_of(answer):
    """The request header that sends back the cookie which an answer has set."""
    return {"cookie": answer.headers["set-cookie"].partition(";")[0]}


def sign_in(page, url, token):
    page.goto(f"{url}/join")
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(f"{url}/me")


def forgive(page, pattern):
    """Take the expected errors, such as refusals by their status, out of the tab's console."""
    page.errors[:] = [error for error in page.errors if not re.search(pattern, error)]
