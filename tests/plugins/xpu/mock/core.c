/* Where PTI's core would be. Like the real one, it can register a static destructor. */

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __cxa_atexit(void (*destroy)(void*), void* object, void* library);

int mock_pti_register(void (*destroy)(void*)) { return __cxa_atexit(destroy, 0, 0); }
