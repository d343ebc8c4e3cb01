# Likely slips, each beside the rule that looks like it and is sound.
- name: a statement after DROP
  rule: DROP; e_set("a", 1)
  warnings: "1:7: this can never run"
- name: a statement after every branch has ended the event
  rule: e_if_else(v("a"), e_output("x"), DROP); e_set("a", 1)
  warnings: can never run
- name: a statement after one branch has
  rule: e_if(v("a"), DROP); e_set("a", 1)
  warnings: []
- name: a condition that is always false
  rule: e_if(1 > 2, DROP)
  warnings: always false
- name: a branch after one that is always taken
  rule: e_switch(True, KEEP, v("a"), DROP)
  warnings: always true

- name: a search key that an earlier one hides
  rule: 'e_search_dict_map({"status>=400": "bad", "status>=500": "worse"}, "kind")'
  warnings: earlier
- name: search keys from narrow to wide
  rule: 'e_search_dict_map({"status>=500": "worse", "status>=400": "bad"}, "kind")'
  warnings: []
- name: a repeated key
  rule: 'e_dict_map({"a": 1, "b": 2, "a": 3}, "k", "v")'
  warnings: "1:29: this key is repeated"

- name: a password in the rule
  rule: e_table_map(res_rds_mysql("db", "me", "hunter2", "shop", table="t"), "id", "name")
  warnings: a secret is written
- name: a password as a parameter's default
  rule: e_table_map(res_rds_mysql("db", "me", res_local("P", "hunter2"), "shop", table="t"), "id", "name")
  warnings: a secret is written
- name: a key that is only disguised
  rule: e_set("t", jwt_encoding(v("claims"), base64_decoding("aHVudGVyMg==")))
  warnings: a secret is written
- name: a password in a URL
  rule: e_set("a", res_file("https://me:hunter2@example.com/a"))
  warnings: a secret is written
- name: a password from a parameter
  rule: e_table_map(res_rds_mysql("db", "me", res_local("P"), "shop", table="t"), "id", "name")
  warnings: []

- name: a dot in e_rename that also hits a field which is written
  rule: e_set("a_b", 1); e_rename("a.b", "c")
  warnings: '1:27: this is a pattern, which also matches the field "a_b"'
- name: a wide pattern that hits a field which is searched later
  rule: 'e_rename("user.*", "name"); e_keep(e_search("user_id>0"))'
  warnings: user_id
- name: a pattern that hits only its own new name
  rule: e_rename("user.*", "user_name"); e_keep(v("user_name"))
  warnings: []
- name: an escaped dot, a plain name and a choice of names
  rule: e_set("a_b", 1); e_rename(r"a\.b", "c", "a_b|z", "d"); e_rename("a.b", "c", regex=False)
  warnings: []

- name: every error is found in one pass
  rule: |
    e_sett("a", 1)
    e_set("a" 1)
    e_regex("a", "(")
  refusal: "rule:3:14"
