#include "base/types/time_zone.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>

#include "base/types/ascii.h"
#include "base/types/datetime.h"
#include "base/types/numeric.h"
#include "base/types/zone_rules.h"

namespace colonnade {
namespace {

constexpr std::string_view kZoneFolder = "/usr/share/zoneinfo";

// In minutes east of Greenwich.
constexpr std::pair<std::string_view, int> kAbbreviations[] = {
    {"utc", 0},    {"z", 0},      {"gmt", 0},     {"ut", 0},      {"zulu", 0},   {"uct", 0},
    {"wet", 0},    {"bst", 60},   {"cet", 60},    {"cest", 120},  {"met", 60},   {"mest", 120},
    {"eet", 120},  {"eest", 180}, {"ist", 120},   {"msk", 180},   {"wat", 60},   {"sast", 120},
    {"eat", 180},  {"pkt", 300},  {"hkt", 480},   {"sgt", 480},   {"awst", 480}, {"jst", 540},
    {"kst", 540},  {"acst", 570}, {"acdt", 630},  {"aest", 600},  {"aedt", 660}, {"nzst", 720},
    {"nzdt", 780}, {"nst", -210}, {"ndt", -150},  {"brt", -180},  {"ast", -240}, {"adt", -180},
    {"est", -300}, {"edt", -240}, {"cst", -360},  {"cdt", -300},  {"mst", -420}, {"mdt", -360},
    {"pst", -480}, {"pdt", -420}, {"akst", -540}, {"akdt", -480}, {"hst", -600},
};

// The zones of the system, each read at its first use. Only names that the folder lists are ever
// opened, and a name that it does not list costs no further look at the disk.
class ZoneLibrary {
 public:
  const ZoneRules* Find(const std::string& lowered_name) {
    const std::scoped_lock lock(mutex_);
    if (!is_listed_) List();
    const auto found = zones_.find(lowered_name);
    if (found == zones_.end()) return nullptr;
    Zone& zone = found->second;
    if (!zone.rules) {
      std::ifstream file(zone.path, std::ios::binary);
      zone.rules = ZoneRules::FromTzif(std::string(std::istreambuf_iterator<char>(file), {}));
    }
    return zone.rules ? &*zone.rules : nullptr;
  }

 private:
  struct Zone {
    std::string path;
    std::optional<ZoneRules> rules;
  };

  // A listing that fails, as for want of descriptors, is tried again.
  void List() {
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(kZoneFolder, error), end; entry != end;
         entry.increment(error)) {
      const std::string path = entry->path();
      if (std::error_code dangling; entry->is_regular_file(dangling)) {
        zones_[Lowered(path.substr(kZoneFolder.size() + 1))].path = path;
      }
    }
    zones_.erase("localtime");  // It differs from node to node.
    is_listed_ = !error || error == std::errc::no_such_file_or_directory;
  }

  std::mutex mutex_;
  bool is_listed_ = false;
  std::map<std::string, Zone> zones_;
};

const ZoneRules* FindRules(std::string_view name) {
  static ZoneLibrary& library = *new ZoneLibrary;
  return library.Find(Lowered(name));
}

int64_t UnixSeconds(int64_t timestamp) {
  return FloorDivide(timestamp, kMicrosPerSecond) + kTimestampEpochDay * kSecondsPerDay;
}

}  // namespace

Result<TimeZone> TimeZone::Find(std::string_view name) {
  for (const auto& [abbreviation, minutes] : kAbbreviations) {
    if (EqualsIgnoringCase(name, abbreviation)) return Fixed(minutes * 60);
  }
  if (const ZoneRules* rules = FindRules(name)) return TimeZone(rules, 0);
  if (const auto yearly = ZoneRules::ParsePosix(name)) {
    if (!yearly->summer) return Fixed(yearly->standard.offset);
    return Error(sqlstate::kFeatureNotSupported,
                 "time zones with their own summer time rules are not supported")
        .WithHint("Name a zone, such as 'Europe/Paris'.");
  }
  return Error(sqlstate::kInvalidParameterValue, "time zone \"{:.200}\" not recognized", name);
}

Result<TimeZone> TimeZone::FindSetting(std::string_view name) {
  if (EqualsIgnoringCase(name, "utc")) return TimeZone();
  if (const Result<Numeric> hours = ParseNumeric(name);
      hours.ok() && std::abs(ToDouble(*hours)) < 168) {
    return Fixed(static_cast<int32_t>(ToDouble(*hours) * 3600));
  }
  if (const ZoneRules* rules = FindRules(name)) return TimeZone(rules, 0);
  return Find(name);
}

int32_t TimeZone::LookUp(int64_t utc) const { return rules_->PeriodAt(UnixSeconds(utc)).offset; }

int32_t TimeZone::OffsetAtLocal(int64_t local) const {
  if (rules_ == nullptr) return offset_;
  // Clocks never change twice within two days.
  const int64_t seconds = UnixSeconds(local);
  const int32_t before = rules_->PeriodAt(seconds - kSecondsPerDay).offset;
  const int32_t after = rules_->PeriodAt(seconds + kSecondsPerDay).offset;
  return before == after || rules_->PeriodAt(seconds - after).offset == after ? after : before;
}

std::string TimeZone::AbbreviationAt(int64_t utc) const {
  if (rules_ != nullptr) return rules_->PeriodAt(UnixSeconds(utc)).abbreviation;
  if (offset_ == 0) return "UTC";
  std::string offset;
  AppendOffset(offset_, false, offset);
  return offset;
}

}  // namespace colonnade
