#include "node/api/process_metrics.h"

#include <unistd.h>

#include <ctime>
#include <fstream>

namespace colonnade::node {

void MeasureProcess(metrics::Page& page) {
  page.Counter("process_cpu_seconds_total", "Processor time used.",
               static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  double mapped_pages = 0;
  double resident_pages = 0;
  if (std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages) {
    page.Gauge("process_resident_memory_bytes", "Memory in use, with mapped files.",
               resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)));
  }
}

}  // namespace colonnade::node
