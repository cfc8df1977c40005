/* Stands in for IBM's runtime, of which the plugin sees the file's name and how it opens a card. */
#include <errno.h>
#include <fcntl.h>
#include <linux/vfio.h>
#include <pthread.h>
#include <sys/ioctl.h>

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

/* The card is an ordinary file, which refuses the request. */
int flex_open_card(const char* path) {
  pthread_mutex_lock(&starting);
  const int card = open(path, O_RDONLY);
  const int is_refused = ioctl(card, VFIO_GET_API_VERSION) == -1 && errno == ENOTTY;
  pthread_mutex_unlock(&starting);
  return is_refused ? card : -1;
}

/* The stand-in libaiupti calls this, if the runtime was opened globally. */
void flex_await_start(void) {
  pthread_mutex_lock(&starting);
  pthread_mutex_unlock(&starting);
}
