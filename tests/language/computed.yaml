# Arguments that come from the event or from a parameter, beside ones that are written out.
- name: a missing value gives None, whatever the pattern, format or zone
  rule: |
    e_set("a", regex_select(v("x"), v("p")), "b", regex_match(v("x"), v("p")))
    e_set("c", dt_strptime(v("x"), v("p")), "d", dt_parse(v("x"), tz=v("p")), "e", dt_diff(0, v("x"), v("p")))
  input: [{}, {p: (}, {x: 1, p: (}]
  output: [{b: false}, {p: (, b: false}]
  failures: not closed
- name: also when that is a constant
  rule: e_set("a", dt_truncate(v("x"), "eon"), "b", regex_match(None, None))
  input: [{}, {x: 1}]
  output: {b: false}
  failures: unit must be

- name: a bad key of e_drop_fields is refused beside a computed one
  rule: e_drop_fields(v("k"), "(")
  refusal: "1:23: e_drop_fields: a parenthesis is not closed"
- name: and in one list with it
  rule: e_keep_fields([v("k"), "("])
  refusal: not closed
- name: a bad key of e_rename is refused beside a computed name
  rule: e_rename("(", v("k"))
  refusal: not closed
- name: but plain names are no patterns
  rule: e_rename(v("k"), "("); e_drop_fields(v("k"), "[", regex=False); e_drop_fields("*", regex=v("r"))
  input: {k: a, a: 1, "[": 2, "*": 3}
  output: {k: a, (: 1}
- name: a bad pair_sep is refused beside a computed field
  rule: e_kv_delimit(v("k"), pair_sep="z-a")
  refusal: a range must run
- name: a bad query is refused beside a computed value
  rule: 'e_search_dict_map({"a: (": v("k")}, "out")'
  refusal: of the query
- name: or a computed multi_match
  rule: 'e_search_dict_map({"a~=\"(\"": 1}, "out", multi_match=v("k"))'
  refusal: not closed

- name: a search dictionary may hold computed values, or be JSON text
  rule: 'e_search_dict_map({"n>1": v("n"), "*": "low"}, "a"); e_search_dict_map(v("d"), "b"); e_drop_fields("d")'
  input: [{n: 2, d: {n=2: two}}, {n: 0, d: {}}]
  output: [{n: 2, a: 2, b: two}, {n: 0, a: low}]
- name: a parameter in third place is multi_match, unless it is a string
  rule: |
    e_search_dict_map({"n>0": "A", "n>1": "B"}, "all", res_local("YES"))
    e_search_dict_map({"n>0": "A", "n>1": "B"}, "first", res_local("ABSENT"))
    e_search_dict_map({"n>0": "A", "n>1": "B"}, "n", res_local("NAME"))
  params: {YES: "true", NAME: older}
  input: {n: 2}
  output: {n: 2, all: A B, first: A, older: A}
- name: a number names a field by its text
  rule: e_set(1, "a"); e_set(2, v(1)); e_dict_map({"a":"b"}, "1", 3)
  input: {}
  output: {1: a, 2: a, 3: b}
