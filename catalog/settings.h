#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "catalog/catalog.h"

// The cluster-wide settings that ALTER SYSTEM SET changes. They are live: read one at each use.
namespace colonnade::catalog {

enum class SettingKind : uint8_t {
  kCount,     // "50000"
  kBytes,     // "64MiB", in B, kB, MB, GB, TB (powers of 1024, as are KiB, MiB, GiB and TiB).
  kDuration,  // "10s", in ms, s, min, h or d. Its number is milliseconds.
  kUrl,       // "http://host:port/path", or empty. It has no number and no range.
};

struct Setting {
  std::string_view name;
  SettingKind kind;
  std::string_view default_value;
  std::string_view least;
  std::string_view most;
  std::string_view meaning;
};

namespace setting {
inline constexpr Setting kAlertWebhook{
    "alert_webhook",
    SettingKind::kUrl,
    "",
    "",
    "",
    "The leader posts each new row of system.events to this http:// address, as JSON."};
inline constexpr Setting kBalanceFrom{
    "balance_from", SettingKind::kDuration,
    "0h",           "0h",
    "24h",          "Moves that only improve balance begin this long after midnight UTC."};
inline constexpr Setting kBalanceUntil{
    "balance_until",
    SettingKind::kDuration,
    "24h",
    "0h",
    "24h",
    "No such move begins later in the day than this. Equal to balance_from, it stops them."};
inline constexpr Setting kCloneBandwidth{
    "clone_bandwidth",
    SettingKind::kBytes,
    "256MiB",
    "1kB",
    "1TiB",
    "How much one node fetches in a second to fill or repair its replicas."};
inline constexpr Setting kCloneConcurrency{"clone_concurrency",
                                           SettingKind::kCount,
                                           "4",
                                           "1",
                                           "64",
                                           "How many replicas one node fills or repairs at once."};
inline constexpr Setting kFlushAfter{
    "flush_after",
    SettingKind::kDuration,
    "1min",
    "1ms",
    "1d",
    "A tablet is flushed once a batch has waited this long, so that none pins the journal."};
inline constexpr Setting kFlushBatches{
    "flush_batches", SettingKind::kCount,
    "256",           "1",
    "100000",        "A tablet is flushed once it has this many unflushed batches."};
inline constexpr Setting kFlushBytes{
    "flush_bytes", SettingKind::kBytes,
    "4MiB",        "1B",
    "16MiB",       "A tablet is flushed once its unflushed batches are this large."};
inline constexpr Setting kForceSpill{
    "force_spill", SettingKind::kBytes,
    "0B",          "0B",
    "1GiB",        "For tests: unless zero, every query spills, and works on pieces of this size."};
inline constexpr Setting kHistoryRetention{
    "history_retention",
    SettingKind::kDuration,
    "24h",
    "0ms",
    "3650d",
    "How long earlier versions can be read, changes followed, and dropped objects brought back."};
inline constexpr Setting kIdleTransactionTimeout{
    "idle_transaction_timeout",
    SettingKind::kDuration,
    "10min",
    "1ms",
    "7d",
    "A transaction is rolled back once its client has been silent for this long."};
inline constexpr Setting kImageEntries{
    "image_entries", SettingKind::kCount,
    "50000",         "1",
    "100000000",     "Each node writes a catalog image after this many log entries."};
inline constexpr Setting kImageInterval{
    "image_interval",
    SettingKind::kDuration,
    "1h",
    "100ms",
    "30d",
    "Each node writes a catalog image after this long, if the catalog has changed."};
inline constexpr Setting kInlineWriteBytes{
    "inline_write_bytes",
    SettingKind::kBytes,
    "32KiB",
    "0B",
    "256KiB",
    "Where every node is a replica, a write up to this size travels in its commit record."};
inline constexpr Setting kLabelLimit{
    "label_limit", SettingKind::kCount,
    "1000000",     "1",
    "100000000",   "At most this many labels are remembered; the oldest go first."};
inline constexpr Setting kLabelRetention{"label_retention",
                                         SettingKind::kDuration,
                                         "24h",
                                         "1ms",
                                         "365d",
                                         "How long a write retried under its label is recognised."};
inline constexpr Setting kLargeQueries{
    "large_queries",
    SettingKind::kCount,
    "0",
    "0",
    "10000",
    "How many queries that need much memory run at once on a node. Zero goes by its memory."};
inline constexpr Setting kLowSpace{
    "low_space", SettingKind::kBytes,
    "1GiB",      "0B",
    "1TiB",      "A node with less free space than this raises an alert."};
inline constexpr Setting kQueueTimeout{
    "queue_timeout",
    SettingKind::kDuration,
    "1h",
    "1ms",
    "30d",
    "A query or load fails once it has waited this long for its turn."};
inline constexpr Setting kReplaceDeadAfter{
    "replace_dead_after",
    SettingKind::kDuration,
    "5min",
    "1s",
    "365d",
    "How long a node may be silent before others take over its vote and its replicas."};
inline constexpr Setting kRetiredPartGrace{
    "retired_part_grace",
    SettingKind::kDuration,
    "10s",
    "0ms",
    "1d",
    "How long a node keeps flushed, merged or dropped data for queries that began earlier."};
inline constexpr Setting kScrubInterval{
    "scrub_interval",
    SettingKind::kDuration,
    "7d",
    "1s",
    "365d",
    "Each node reads and checks all of its segments once in this time."};
inline constexpr Setting kSlowQueryAfter{
    "slow_query_after",
    SettingKind::kDuration,
    "10s",
    "0ms",
    "365d",
    "A statement that takes this long is logged by the node that ran it."};
inline constexpr Setting kSpillLimit{
    "spill_limit", SettingKind::kBytes,
    "1TiB",        "0B",
    "1024TiB",     "How much of its disk the queries on one node may fill together."};
inline constexpr Setting kTabletSplitSize{
    "tablet_split_size",
    SettingKind::kBytes,
    "1GiB",
    "1kB",
    "1024TiB",
    "A table or partition gets twice the tablets once they hold this much on average."};

// By name.
inline constexpr const Setting* kAll[] = {
    &kAlertWebhook,
    &kBalanceFrom,
    &kBalanceUntil,
    &kCloneBandwidth,
    &kCloneConcurrency,
    &kFlushAfter,
    &kFlushBatches,
    &kFlushBytes,
    &kForceSpill,
    &kHistoryRetention,
    &kIdleTransactionTimeout,
    &kImageEntries,
    &kImageInterval,
    &kInlineWriteBytes,
    &kLabelLimit,
    &kLabelRetention,
    &kLargeQueries,
    &kLowSpace,
    &kQueueTimeout,
    &kReplaceDeadAfter,
    &kRetiredPartGrace,
    &kScrubInterval,
    &kSlowQueryAfter,
    &kSpillLimit,
    &kTabletSplitSize,
};
}  // namespace setting

// kUndefinedObject if there is none.
Result<const Setting*> FindSetting(std::string_view name);
// The number that the text stands for, or kInvalidParameterValue.
Result<uint64_t> ParseSetting(const Setting& setting, std::string_view text);

// The value in force: as it was written, as a count or bytes, and as a duration.
std::string_view SettingText(const Catalog& catalog, const Setting& setting);
uint64_t SettingNumber(const Catalog& catalog, const Setting& setting);
std::chrono::milliseconds SettingDuration(const Catalog& catalog, const Setting& setting);

}  // namespace colonnade::catalog
