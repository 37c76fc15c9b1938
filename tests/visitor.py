"""A participant without a browser: it reads each page and posts its form, as a browser would."""

from urllib.parse import urljoin

import httpx

from unanchor.simulation import page


class Page(page.Page):
    """A page with the reply that brought it."""

    def __init__(self, response):
        super().__init__(response.text)
        self.response, self.status = response, response.status_code
        self.action = urljoin(str(response.url), self.target or "")
        self.buttons = self.controls


class Visitor:
    """`client` is an httpx.Client whose base_url is the study's."""

    def __init__(self, client: httpx.Client, participant=None, **query):
        self.client = client
        self.query = ({"participant": participant} if participant else {}) | query
        self.seen = []
        """The texts of each item that was answered, with the answer."""
        self.open()

    def open(self):
        self.page = Page(self.client.get("/join", params=self.query, follow_redirects=True))
        return self

    def post(self, page=None, **fields):
        """Post the present page's form, or an earlier page's."""
        page = page or self.page
        self.page = Page(self.client.post(page.action, data=page.hidden | fields))
        return self

    def begin(self):
        return self.post(consent="yes").post(next="yes")

    def answer(self, value="no", **fields):
        self.seen.append((self.page.item, value))
        return self.post(answer=value, **fields)

    def finish(self, decide=lambda texts: "no"):
        """Go on from wherever this is until the items run out."""
        while self.page.step not in ("finished", "questionnaire"):
            assert self.page.status == 200 and self.page.buttons, self.page.html
            if "consent" in self.page.buttons:
                self.post(consent="yes")
            elif "answer" in self.page.buttons:
                self.answer(decide(self.page.item))
            else:
                assert self.page.step == "instructions" or self.page.item, self.page.html
                self.post(next="yes")
            if self.page.code:
                break
        return self
