#include "catalog/labels.h"

#include <chrono>

#include "catalog/settings.h"

namespace colonnade::catalog {
namespace {

bool HasExpired(const Catalog& catalog, const Label& label, int64_t time_micros) {
  return std::chrono::microseconds(time_micros - label.time_micros) >
         SettingDuration(catalog, setting::kLabelRetention);
}

void Forget(Labels& labels, const std::string& name) {
  if (const Label* label = labels.by_name.Find(name)) {
    labels.by_age.Erase({label->version, name});
    labels.by_name.Erase(name);
  }
}

}  // namespace

std::optional<Outcome> OutcomeOfRetry(const Catalog& catalog, const std::string& label,
                                      uint64_t fingerprint, int64_t time_micros) {
  const Label* first = label.empty() ? nullptr : catalog.labels.by_name.Find(label);
  if (first == nullptr || HasExpired(catalog, *first, time_micros)) return std::nullopt;
  if (first->fingerprint != fingerprint) {
    return Outcome{
        .version = first->version, .duplicate = true, .rejection = sqlstate::kUniqueViolation};
  }
  return Outcome{.version = first->version,
                 .row_count = first->row_count,
                 .rows_rejected = first->rows_rejected,
                 .duplicate = true};
}

void RememberLabel(Catalog& catalog, const std::string& name, const Label& label) {
  // Enough to outpace new labels, and few enough that no commit stalls the event loop.
  constexpr int kForgottenAtOnce = 8;

  Labels& labels = catalog.labels;
  Forget(labels, name);
  labels.by_name.Set(name, label);
  labels.by_age.Set({label.version, name}, true);
  const uint64_t limit = SettingNumber(catalog, setting::kLabelLimit);
  for (int i = 0; i < kForgottenAtOnce; ++i) {
    const std::string oldest = labels.by_age.begin()->first.second;
    if (labels.by_name.size() <= limit &&
        !HasExpired(catalog, labels.by_name.at(oldest), label.time_micros)) {
      break;
    }
    Forget(labels, oldest);
  }
}

}  // namespace colonnade::catalog
