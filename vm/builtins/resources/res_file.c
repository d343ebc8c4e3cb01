/* res_file. The host loads it. */
#include "vm/builtin.h"

LX_BATCH_FUNCTION(
    res_file, NULL,
    (LX_TAKES_TEXT, LX_TAKES_TEXT, LX_TAKES_NUMBER, LX_TAKES_NUMBER, LX_TAKES_NUMBER, LX_TAKES_TEXT,
     LX_TAKES_TEXT, LX_TAKES_TEXT_OR_NONE),
    .signature = "(path, format='text', change_detect_interval=0, base_retry_back_off=1, "
                 "max_retry_back_off=60, encoding='utf8', error='strict', decompress=None)",
    .flags = LX_RESOURCE,
    .summary = "Gives a file's content: text in `encoding`, or bytes with `format='binary'`, after "
               "`decompress` ('gzip' or 'zstd'). A relative path starts from the working directory, or "
               "from the job file's. A file that cannot be read or decoded stops the run before it "
               "starts.",
    .example = {"tab_to_dict(tab_parse_csv(res_file('users.csv')), 'id', 'name')", "{\"7\": \"Ada\"}",
                .needs_setup = true});
