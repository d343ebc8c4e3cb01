"""GetLogs of lx serve: queries mean what they do in SLS's index search, or are refused."""

from sls_harness import ServiceTest
from sls_protocol import group, log

EVENTS = [
    {"text": "GET /shop/cart failed", "status": "500"},
    {"text": "get /shop ok", "status": "200", "note": ""},
    {"text": "target failed|twice", "status": "5000", "note": "a.b"},
    {"text": "茶 ready", "status": "none"},
]


class Searching(ServiceTest):
    def setUp(self):
        super().setUp()
        self.client = self.serve()
        self.client.create()
        self.client.put(group([log(event, 100 + n) for n, event in enumerate(EVENTS)], topic="Front door"))

    def found(self, query):
        answer = self.client.call("POST", "/logstores/logs/logs", {"from": 0, "to": 1000, "query": query})
        if answer.status != 200:
            self.assertEqual(answer.outcome, (400, "InvalidQueryString"))
            return answer.json["errorMessage"]
        return [int(row["__time__"]) - 100 for row in answer.json["data"]]

    def test_words_fields_and_numbers(self):
        cases = {
            " ": [0, 1, 2, 3],
            "get failed": [0],
            "GET and shop": [0, 1],
            "fail": [],
            "fail*": [0, 2],
            "g?t": [0, 1],
            "? ready": [3],
            "note": [1, 2],
            "ok or target status: 500": [1],
            "(ok OR cart) not status:500": [1],
            "not get": [2, 3],
            "* and not not ok": [1],
            'text: "cart shop"': [0],
            '"failed|twice"': [2],
            "text: (ok or ready)": [1, 3],
            "status: 500": [0],
            "status >= 500.0": [0, 2],
            "status in [200 500)": [1],
            "status in (200 5000]": [0, 2],
            "note: *": [1, 2],
            'note: ""': [1],
            "note: a": [],
            '__topic__: "front door" ok': [1],
            "__tag__:k: v": [],
        }
        self.assertEqual({query: self.found(query) for query in cases}, cases)

    def test_what_it_cannot_answer_is_refused(self):
        cases = {
            "* | select count(1)": "no SQL",
            "get|select 1": "no SQL",
            "| select 1": "no SQL",
            '#"get shop"': "phrases",
            "status != 5": "no !=",
            "status!=5": "no !=",
            "text==get": "expected a word",
            "text = get": "only a number",
            "get or": "expected a word",
            "and get": "is missing",
            "get && ok": "only delimiters",
            "(get": "not closed",
            "get)": "not opened",
            '"get': "not closed",
            "status in [1 2": "a range",
            "(" * 100: "too deep",
            "a " * 3000: "4096 bytes",
        }
        for query, words in cases.items():
            self.assertIn(words, self.found(query), query)

    def test_the_index_says_what_a_word_is(self):
        keys = {
            "text": {"type": "text", "token": [" "], "caseSensitive": True, "alias": "t"},
            "status": {"type": "long"},
            "note": {"type": "json", "token": ["."]},
        }
        self.client.call(
            "POST", "/logstores/logs/index", {"line": {"token": ["|"], "chn": True}, "keys": keys}
        )
        cases = {"text: GET": [0], "text: shop": [], "text: /shop": [1], "status: 5e2": [0], "twice": [2]}
        self.assertEqual({query: self.found(query) for query in cases}, cases)
        for query, words in {"t: GET": "alias", "note.a: b": "JSON field", "茶": "Chinese"}.items():
            self.assertIn(words, self.found(query))
