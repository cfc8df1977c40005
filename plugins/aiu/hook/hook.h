/* What the AIU plugin shares with its hook, the small library that tells it when to attach. */
#ifndef TRACEBAY_AIU_HOOK_H
#define TRACEBAY_AIU_HOOK_H

#define AIU_HOOK_PATH "aiu/hook.so" /* From the plugin's folder. */
#define AIU_HOOK_SYMBOL "tracebay_aiu_hook"

/* Read and written with atomic builtins. */
struct aiu_hook {
  void (*listener)(void); /* Called before each request to VFIO. */
};

#endif
