# Functions of each family, working together as they do in real rules.
- name: an access log, by grok
  rule: |
    e_regex("line", grok(r'%{IP:client} "%{WORD:method} %{NOTSPACE:url}" %{INT:status}'))
    e_set("path", dct_get(url_parse(v("url")), "path"), "side", ip_type(v("client")))
    e_drop_fields("line", "url")
  input: [{line: '10.1.2.3 "GET /a/b?x=1" 404'}]
  output: [{client: 10.1.2.3, method: GET, status: 404, path: /a/b, side: private}]

- name: text that fits no extraction changes nothing
  rule: e_regex("m", r"(?P<n>\d+)"); e_json("m"); e_kv("m"); e_csv("absent", "a,b"); e_anchor("m", "<*>", "a")
  input: {m: plain words}
  output: {m: plain words}

- name: extraction fills, and does not overwrite, by default
  rule: e_kv("m")
  input: {m: 'a=1 b="x y" c=3', a: old, c: ""}
  output: {m: 'a=1 b="x y" c=3', a: old, b: x y, c: 3}

- name: nested JSON, split and flattened
  rule: e_split("items", output="item"); e_json("item", fmt="full"); e_drop_fields("items", "item")
  input: {order: 1, items: [{sku: a, size: {w: 1.50}}, {sku: b}]}
  output: [{order: 1, item.sku: a, item.size.w: 1.5}, {order: 1, item.sku: b}]

- name: JMESPath and XML
  rule: e_set("big", json_select(v("j"), "[?n > `1`].n"), "x", json_select(xml_to_json(v("x")), 'a."@id"'))
  input: {j: [{n: 1}, {n: 2}], x: '<a id="7"/>'}
  output: {j: [{n: 1}, {n: 2}], big: [2], x: 7}

- name: a dictionary prefers the exact key, then another case, then the star
  rule: 'e_dict_map({"get": "lower", "GET": "upper", "put": "write", "*": "other"}, "m", "kind")'
  input: [{m: GET}, {m: PUT}, {m: HEAD}, {}]
  output: [{m: GET, kind: upper}, {m: PUT, kind: write}, {m: HEAD, kind: other}, {}]

- name: a table with two keys
  rule: e_table_map(tab_parse_csv("a,b,c\n1,x,first\n1,*,any"), ["a", "b"], [("c", "found")], missing="-")
  input: [{a: 1, b: x}, {a: 1, b: y}, {a: 2, b: x}]
  output: [{a: 1, b: x, found: first}, {a: 1, b: y, found: any}, {a: 2, b: x, found: "-"}]

- name: a query compares numbers as numbers, and is false of a missing field
  rule: 'e_keep(e_search("status>=500 and not host: test"))'
  input: [{status: 1000}, {status: 60}, {status: 503, host: a.test}, {}]
  output: [{status: 1000}]

- name: fields are text until they are converted
  rule: |
    e_set("joined", op_add(v("a"), v("b")), "sum", op_sum(v("a"), v("b")))
    e_set("floor", op_div_floor(-7, ct_int(v("b"))), "root", mat_sqrt(v("a")), "hex", ct_hex(ct_int(v("a"))))
  input: {a: 16, b: 2}
  output: {a: 16, b: 2, joined: 162, sum: 18, floor: -4, root: 4.0, hex: "0x10"}

- name: strings count characters
  rule: e_set("n", op_len(v("s")), "up", str_upper(v("s")), "at", str_find(v("s"), "e"), "end", op_slice(v("s"), -2, None))
  input: {s: Straße}
  output: {s: Straße, n: 6, up: STRASSE, at: 5, end: ße}

- name: a missing field passes through string functions, and assigns nothing
  rule: e_set("kept", str_lower(str_strip(v("absent"))))
  input: {kept: old}
  output: {kept: old}

- name: lists and dictionaries become JSON
  rule: 'e_set("l", lst_sort(str_split(v("l"), ",")), "d", dct_update(v("d"), {"b": None}))'
  input: {l: "b,c,a", d: {a: 1}}
  output: {l: [a, b, c], d: {a: 1, b: null}}

- name: a local time becomes the event's time
  rule: |
    e_set(F_TIME, dt_parsetimestamp(v("t"), tz="Asia/Shanghai"))
    e_set("month_on", dt_str(dt_add(v("t"), months=1), fmt="%Y-%m-%d"))
  input: [{t: "2024-01-31 08:00:00"}, {t: soon}]
  output: [{t: "2024-01-31 08:00:00", __time__: 1706659200, month_on: 2024-02-29}]
  failures: "input 2"

- name: masking by a regular expression
  rule: e_set("card", regex_replace(v("card"), r"\d{12}(\d{4})", r"****\1"))
  input: {card: "4000123412345678 paid"}
  output: {card: "****5678 paid"}

- name: encodings go there and back
  rule: |
    e_set("a", base64_decoding(base64_encoding(v("s"))), "b", gzip_decompress(gzip_compress(v("s"))))
    e_set("c", aes_decrypt(aes_encrypt(v("s"), res_local("KEY"), mode="ECB"), res_local("KEY"), mode="ECB", output_encoding="utf-8"))
    e_set("url", url_encoding(v("s")), "md5", md5_encoding("abc"))
  params: {KEY: sixteen byte key}
  input: {s: é/1}
  output: {s: é/1, a: é/1, b: é/1, c: é/1, url: "%C3%A9%2F1", md5: 900150983cd24fb0d6963f7d28e17f72}

- name: networks
  rule: e_keep(ip_cidrmatch("192.168.0.0/23", v("ip")))
  input: [{ip: 192.168.1.255}, {ip: 192.168.2.0}, {ip: "::1"}, {}]
  output: [{ip: 192.168.1.255}]

- name: a hosted service is refused, with a substitute
  rule: e_redis_map("host", "field", "out")
  refusal: e_table_map

- name: positions count characters, and arithmetic is Python's
  rule: e_set("first", op_index(v("s"), 0), "cut", op_slice(v("s"), 0, 1), "rest", op_mod(v("n"), 3))
  input: {s: 日志, n: -7}
  output: {s: 日志, n: -7, first: 日, cut: 日, rest: 2}
