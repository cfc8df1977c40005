/* A program that calls what ABI 1.1 adds to the framework API. Never change it. */
#include <stdio.h>
#include <stdlib.h>
#include <tracebay/tracebay.h>

static void must(tracebay_status status) {
  if (status != TRACEBAY_OK) {
    fprintf(stderr, "%s\n", tracebay_last_error());
    exit(1);
  }
}

int main(void) {
  const tracebay_session_options options = {sizeof options, 0, "thawed", NULL, NULL};
  const tracebay_value sizes[] = {{.i = 2}, {.i = 3}};
  const tracebay_array array = {TRACEBAY_TYPE_INT, 2, sizes};
  const tracebay_arg shape = {"shape", TRACEBAY_TYPE_ARRAY, 0, {.array = &array}};
  tracebay_session session = 0;
  tracebay_range request = 0;

  must(tracebay_session_create(&options, &session));
  must(tracebay_session_start(session));
  must(tracebay_range_start("request", &shape, 1, &request));
  must(tracebay_correlation_push(42));
  must(tracebay_correlation_pop());
  must(tracebay_range_finish(request));
  must(tracebay_snapshot("snapshot.json"));
  must(tracebay_pause());
  must(tracebay_instant("unseen", NULL, 0));
  must(tracebay_resume());
  must(tracebay_session_stop(session));
  must(tracebay_session_export(session, "trace.json"));
  must(tracebay_session_destroy(session));
  return 0;
}
