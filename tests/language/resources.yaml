# Parameters, the clock, and each resource function through a stand-in.
params: {AK_ID: id, AK_KEY: key, limit: 10}
input: [{id: 7}, {id: 8}]
resources:
  - function: res_rds_mysql
    where: {table: users}
    content: &users |
      id,name
      7,Ada
  - function: res_rds_mysql
    content: |
      id,name
      8,Other
  - {function: res_log_logstore_pull, content: *users}
  - {function: res_oss_file, where: {bucket: b, file: users.csv}, content: *users}
  - {function: res_file, where: {path: "s3://b/users.csv.gz"}, content: *users}
cases:
  - name: MySQL
    rule: e_table_map(res_rds_mysql("db", "me", res_local("AK_KEY"), "shop", table="users"), "id", "name")
    output: &named [{id: 7, name: Ada}, {id: 8}]
  - name: the first stand-in that fits answers
    rule: e_table_map(res_rds_mysql("db", "me", res_local("AK_KEY"), "shop", sql="select 1"), "id", "name")
    output: [{id: 7}, {id: 8, name: Other}]
  - name: a Logstore
    rule: e_table_map(res_log_logstore_pull("store://", None, None, "p", "users", ["id", "name"]), "id", "name")
    output: *named
  - name: OSS
    rule: |
      e_table_map(tab_parse_csv(res_oss_file("oss.invalid", res_local("AK_ID"), res_local("AK_KEY"),
                                             "b", "users.csv")), "id", "name")
    output: *named
  - name: a compressed object, whose stand-in is its plain content
    rule: e_table_map(tab_parse_csv(res_file("s3://b/users.csv.gz", decompress="gzip")), "id", "name")
    output: *named
  - name: a call with no stand-in reaches no service
    rule: e_set("a", res_file("https://example.invalid/a"))
    refusal: no stand-in
  - name: a parameter is read as JSON unless it is raw, and a case can override it
    rule: e_set("a", op_add(res_local("limit"), 1), "b", op_add(res_local("limit", type="raw"), "1"), "c", res_local("no", "x"))
    params: {limit: 20}
    input: {}
    output: {a: 21, b: 201, c: x}
  - name: the clock
    rule: e_set("utc", dt_now(), "there", dt_now(tz="Asia/Shanghai"), "seconds", dt_currentstamp())
    now: 2024-02-29 23:00:00
    input: {}
    output: {utc: "2024-02-29 23:00:00", there: "2024-03-01 07:00:00+08:00", seconds: 1709247600}
