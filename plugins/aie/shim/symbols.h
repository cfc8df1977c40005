/* The XRT functions that the shim interposes. Each takes at most five arguments, counting `this`,
 * all of them integers or pointers, and returns an integer, a pointer or nothing. */
#ifndef TRACEBAY_AIE_SYMBOLS_H
#define TRACEBAY_AIE_SYMBOLS_H

/* const std::string& and const std::chrono::milliseconds& */
#define AIE_STRING "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#define AIE_MILLISECONDS "RKNSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"

/* A constructor has one symbol for whole objects and one for base classes. */
#define AIE_CONSTRUCTOR(X, id, role, type, arguments) \
  X(id, role, type "C1E" arguments)                   \
  X(id##_base, role, type "C2E" arguments)

/* X(id, role, symbol) */
#define AIE_SYMBOLS(X)                                                                            \
  AIE_CONSTRUCTOR(X, device_index, AIE_DEVICE_FROM_INDEX, "_ZN3xrt6device", "j")                  \
  AIE_CONSTRUCTOR(X, device_address, AIE_DEVICE_FROM_ADDRESS, "_ZN3xrt6device", AIE_STRING)       \
  AIE_CONSTRUCTOR(X, elf_path, AIE_ELF_FROM_PATH, "_ZN3xrt3elf", AIE_STRING)                      \
  AIE_CONSTRUCTOR(X, elf_memory, AIE_ELF_FROM_MEMORY, "_ZN3xrt3elf", "PKvm")                      \
  AIE_CONSTRUCTOR(X, elf_stream, AIE_ELF_FROM_STREAM, "_ZN3xrt3elf", "RSi")                       \
  AIE_CONSTRUCTOR(X, elf_view, AIE_ELF_FROM_VIEW, "_ZN3xrt3elf",                                  \
                  "RKSt17basic_string_viewIcSt11char_traitsIcEE")                                 \
  AIE_CONSTRUCTOR(X, module_plain, AIE_MODULE, "_ZN3xrt6module", "RKNS_3elfE")                    \
  AIE_CONSTRUCTOR(X, module_named, AIE_NAMED_MODULE, "_ZN3xrt6module", "RKNS_3elfE" AIE_STRING)   \
  AIE_CONSTRUCTOR(X, context_plain, AIE_CONTEXT_FROM_ELF, "_ZN3xrt10hw_context",                  \
                  "RKNS_6deviceERKNS_3elfE")                                                      \
  AIE_CONSTRUCTOR(X, context_numbers, AIE_CONTEXT_FROM_ELF, "_ZN3xrt10hw_context",                \
                  "RKNS_6deviceERKNS_3elfERKSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcE" \
                  "SaIcEEEjSt4lessISD_ESaISt4pairIKSD_jEEENS0_11access_modeE")                    \
  AIE_CONSTRUCTOR(X, context_texts, AIE_CONTEXT_FROM_ELF, "_ZN3xrt10hw_context",                  \
                  "RKNS_6deviceERKNS_3elfERKSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcE" \
                  "SaIcEEESD_St4lessISD_ESaISt4pairIKSD_SD_EEENS0_11access_modeE")                \
  X(context_add, AIE_CONTEXT_ADD_ELF, "_ZN3xrt10hw_context10add_configERKNS_3elfE")               \
  AIE_CONSTRUCTOR(X, kernel_module, AIE_KERNEL_FROM_MODULE, "_ZN3xrt3ext6kernel",                 \
                  "RKNS_10hw_contextERKNS_6moduleE" AIE_STRING)                                   \
  AIE_CONSTRUCTOR(X, kernel_full_elf, AIE_KERNEL_FROM_CONTEXT, "_ZN3xrt3ext6kernel",              \
                  "RKNS_10hw_contextE" AIE_STRING)                                                \
  AIE_CONSTRUCTOR(X, kernel_context, AIE_KERNEL_FROM_CONTEXT, "_ZN3xrt6kernel",                   \
                  "RKNS_10hw_contextE" AIE_STRING)                                                \
  AIE_CONSTRUCTOR(X, kernel_device, AIE_KERNEL_FROM_DEVICE, "_ZN3xrt6kernel",                     \
                  "RKNS_6deviceERKNS_4uuidE" AIE_STRING "NS0_14cu_access_modeE")                  \
  AIE_CONSTRUCTOR(X, kernel_exclusive, AIE_KERNEL_FROM_DEVICE, "_ZN3xrt6kernel",                  \
                  "RKNS_6deviceERKNS_4uuidE" AIE_STRING "b")                                      \
  AIE_CONSTRUCTOR(X, kernel_handle, AIE_KERNEL_FROM_DRIVER_HANDLE, "_ZN3xrt6kernel",              \
                  "PvRKNS_4uuidE" AIE_STRING "NS0_14cu_access_modeE")                             \
  AIE_CONSTRUCTOR(X, run, AIE_RUN, "_ZN3xrt3run", "RKNS_6kernelE")                                \
  X(run_script, AIE_RUN_SET_SCRIPT, "_ZN3xrt3run23set_dtrace_control_fileE" AIE_STRING)           \
  X(run_start, AIE_RUN_START, "_ZN3xrt3run5startEv")                                              \
  X(run_autostart, AIE_RUN_START, "_ZN3xrt3run5startERKNS_9autostartE")                           \
  X(run_wait, AIE_RUN_WAIT, "_ZNK3xrt3run4waitE" AIE_MILLISECONDS)                                \
  X(run_wait2, AIE_RUN_WAIT2, "_ZNK3xrt3run5wait2E" AIE_MILLISECONDS)                             \
  X(run_state, AIE_RUN_STATE, "_ZNK3xrt3run5stateEv")                                             \
  X(run_abort, AIE_RUN_STATE, "_ZN3xrt3run5abortEv")                                              \
  X(list_add, AIE_LIST_ADD, "_ZN3xrt7runlist3addERKNS_3runE")                                     \
  X(list_add_moved, AIE_LIST_ADD, "_ZN3xrt7runlist3addEONS_3runE")                                \
  X(list_reset, AIE_LIST_RESET, "_ZN3xrt7runlist5resetEv")                                        \
  X(list_execute, AIE_LIST_EXECUTE, "_ZN3xrt7runlist7executeEv")                                  \
  X(list_wait, AIE_LIST_WAIT, "_ZNK3xrt7runlist4waitE" AIE_MILLISECONDS)                          \
  X(list_state, AIE_LIST_STATE, "_ZNK3xrt7runlist5stateEv")                                       \
  X(list_poll, AIE_LIST_POLL, "_ZNK3xrt7runlist4pollEv")                                          \
  X(c_device_index, AIE_C_DEVICE_FROM_INDEX, "xrtDeviceOpen")                                     \
  X(c_device_address, AIE_C_DEVICE_FROM_ADDRESS, "xrtDeviceOpenByBDF")                            \
  X(c_kernel_open, AIE_C_KERNEL_OPEN, "xrtPLKernelOpen")                                          \
  X(c_kernel_open_exclusive, AIE_C_KERNEL_OPEN, "xrtPLKernelOpenExclusive")                       \
  X(c_kernel_close, AIE_C_KERNEL_CLOSE, "xrtKernelClose")                                         \
  X(c_run_open, AIE_C_RUN_OPEN, "xrtRunOpen")                                                     \
  X(c_run_close, AIE_C_RUN_CLOSE, "xrtRunClose")                                                  \
  X(c_run_start, AIE_C_RUN_START, "xrtRunStart")                                                  \
  X(c_run_wait, AIE_C_RUN_WAIT, "xrtRunWait")                                                     \
  X(c_run_wait_for, AIE_C_RUN_WAIT_FOR, "xrtRunWaitFor")                                          \
  X(c_run_state, AIE_C_RUN_STATE, "xrtRunState")

/* Variadic, so it has a wrapper of its own. */
#define AIE_KERNEL_RUN_SYMBOL "xrtKernelRun"

/* The symbol version of all of them, as in exports.map. */
#define AIE_SYMBOL_VERSION "TRACEBAY_AIE"

#endif
