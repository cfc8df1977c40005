/* Tables that a loader insists on, and that nothing here calls into. */

#define EMPTY_TABLE(getter)                                                                    \
  __attribute__((visibility("default"))) int getter##ProcAddrTable(int version, void* table) { \
    return 0;                                                                                  \
  }

EMPTY_TABLE(zeGetDeviceExp)
EMPTY_TABLE(zeGetEventExp)
EMPTY_TABLE(zeGetFabricEdgeExp)
EMPTY_TABLE(zeGetFabricVertexExp)
EMPTY_TABLE(zeGetFence)
EMPTY_TABLE(zeGetImageExp)
EMPTY_TABLE(zeGetImage)
EMPTY_TABLE(zeGetModuleBuildLog)
EMPTY_TABLE(zeGetPhysicalMem)
EMPTY_TABLE(zeGetSampler)
EMPTY_TABLE(zeGetVirtualMem)
EMPTY_TABLE(zesGetDiagnostics)
EMPTY_TABLE(zesGetEngine)
EMPTY_TABLE(zesGetFabricPort)
EMPTY_TABLE(zesGetFan)
EMPTY_TABLE(zesGetFirmware)
EMPTY_TABLE(zesGetLed)
EMPTY_TABLE(zesGetPerformanceFactor)
EMPTY_TABLE(zesGetPsu)
EMPTY_TABLE(zesGetRas)
EMPTY_TABLE(zesGetScheduler)
EMPTY_TABLE(zesGetStandby)
EMPTY_TABLE(zetGetDebug)
EMPTY_TABLE(zetGetDevice)
EMPTY_TABLE(zetGetKernel)
EMPTY_TABLE(zetGetMetricGroupExp)
EMPTY_TABLE(zetGetMetricStreamer)
EMPTY_TABLE(zetGetModule)
EMPTY_TABLE(zetGetTracerExp)
