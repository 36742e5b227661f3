#include "test/control/rig.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/edit.pb.h"
#include "catalog/image.h"
#include "test/support/results.h"

namespace colonnade::node::control {
namespace {

using test::Must;

std::string OpenWriterEdit(NodeId node) {
  catalog::pb::Edit edit;
  edit.mutable_open_writer()->set_node(Raw(node));
  return edit.SerializeAsString();
}

std::string CommitEdit(catalog::WriterId writer, uint64_t sequence, const std::string& label,
                       std::string_view setting, std::string_view value) {
  catalog::pb::Edit edit;
  catalog::pb::Commit& commit = *edit.mutable_commit();
  commit.set_writer(Raw(writer));
  commit.set_sequence(sequence);
  commit.set_floor(sequence);
  commit.set_label(label);
  if (!setting.empty()) {
    catalog::pb::SetSetting& change = *commit.add_changes()->mutable_set_setting();
    change.set_name(std::string(setting));
    change.set_value(std::string(value));
  }
  return edit.SerializeAsString();
}

Task<> Deliver(Consensus& node, Instant deadline,
               std::shared_ptr<std::optional<Result<catalog::CatalogPtr>>> outcome) {
  *outcome = co_await node.ReadStrict(deadline);
}

}  // namespace

Rig::Rig(size_t founders, uint64_t seed, Begin begin) : world_(seed) {
  world_.OnLog([this](LogLevel, std::string_view message) { logged_.emplace_back(message); });
  std::vector<std::string> peers;
  for (size_t i = 0; i < founders; ++i) peers.push_back(NewMachine().options.address);
  for (size_t i = 0; founders > 1 && i < founders; ++i) options(i).peers = peers;
  if (begin == Begin::kStopped) return;
  for (size_t i = 0; i < founders; ++i) Must(Start(i));
  for (size_t i = 0; i < founders; ++i) Must(Read(i));
}

Rig::Machine& Rig::NewMachine() {
  const std::string address = fmt::format("n{}:7400", size());
  return machines_.emplace_back(Machine{world_.AddHost(address), {.address = address}});
}

bool Rig::IsUp(size_t node) const {
  const Machine& machine = machines_[node];
  return machine.consensus != nullptr && machine.incarnation == machine.host.incarnation();
}

Consensus& Rig::operator[](size_t node) {
  CHECK(IsUp(node));
  return *machines_[node].consensus;
}

size_t Rig::Add(size_t seed) {
  NewMachine().options.join = {options(seed).address};
  return size() - 1;
}

size_t Rig::Join(size_t seed, std::string zone, bool observer) {
  const size_t node = Add(seed);
  options(node).zone = std::move(zone);
  options(node).observer = observer;
  Must(Start(node));
  Must(Read(node));
  return node;
}

Status Rig::Start(size_t node) {
  CHECK(!IsUp(node));
  Machine& machine = machines_[node];
  const sim::World::Running running(world_, &machine.host);
  machine.consensus =
      &machine.host.Own(TRY(Consensus::Start(machine.host.runtime(), machine.options)));
  machine.incarnation = machine.host.incarnation();
  return Ok();
}

void Rig::Stop(size_t node, sim::Crash crash) { host(node).End(crash); }

void Rig::Restart(size_t node, sim::Crash crash) {
  Stop(node, crash);
  Must(Start(node));
}

void Rig::Move(size_t node, const std::string& address) {
  host(node).SetAddress(address);
  options(node).address = address;
}

std::optional<size_t> Rig::FindLeader() {
  std::optional<size_t> leader;
  for (size_t node = 0; node < size(); ++node) {
    if (!IsUp(node) || (*this)[node].RoleOf((*this)[node].self()) != Role::kLeader) continue;
    if (!leader || (*this)[node].status().term > (*this)[*leader].status().term) leader = node;
  }
  return leader;
}

size_t Rig::Leader() {
  const bool elected = Eventually([&] { return FindLeader().has_value(); });
  CHECK(elected);
  return *FindLeader();
}

size_t Rig::Follower(size_t nth) {
  const size_t leader = Leader();
  for (size_t node = 0; node < size(); ++node) {
    if (IsUp(node) && (*this)[leader].RoleOf((*this)[node].self()) == Role::kFollower &&
        nth-- == 0) {
      return node;
    }
  }
  UNREACHABLE();
}

std::string Rig::Voters() {
  const std::optional<size_t> leader = FindLeader();
  if (!leader) return "";
  std::multiset<std::string> names;
  for (const auto& [id, member] : (*this)[*leader].catalog()->members) {
    if ((*this)[*leader].RoleOf(id) == Role::kObserver) continue;
    names.insert(member.address.substr(0, member.address.find(':')));
  }
  return fmt::format("{}", fmt::join(names, " "));
}

bool Rig::Eventually(const Callback<bool()>& condition, Duration limit) {
  return world_.RunUntil(condition, limit);
}

bool Rig::Commit(size_t node, const std::string& label, std::string_view setting,
                 std::string_view value, Duration limit) {
  for (const Duration end = world_.now() + limit; world_.now() < end && IsUp(node);) {
    Consensus& consensus = (*this)[node];
    const catalog::CatalogPtr before = consensus.catalog();
    if (before->labels.by_name.contains(label)) {
      acknowledged_.push_back(label);
      return true;
    }
    const NodeId leader = consensus.status().leader;
    consensus.Propose(before->writers.empty() ? OpenWriterEdit(consensus.self())
                                              : CommitEdit(before->writers.begin()->first,
                                                           ++sequence_, label, setting, value));
    Eventually(
        [&] {
          return !IsUp(node) || consensus.status().leader != leader ||
                 consensus.catalog()->labels.by_name.contains(label) ||
                 consensus.catalog()->writers.size() != before->writers.size();
        },
        500ms);
  }
  return false;
}

bool Rig::Write(size_t node, const std::string& label, Duration limit) {
  return Commit(node, label, "", "", limit);
}

void Rig::WriteMany(size_t node, size_t count) {
  for (size_t i = 0; i < count; ++i) ASSERT_TRUE(Write(node, fmt::format("write {}", sequence_)));
}

void Rig::Set(std::string_view setting, std::string_view value) {
  ASSERT_TRUE(Commit(Leader(), fmt::format("set {}", sequence_), setting, value, 10s));
}

Result<catalog::CatalogPtr> Rig::Read(size_t node, Duration limit) {
  const auto outcome = std::make_shared<std::optional<Result<catalog::CatalogPtr>>>();
  host(node).Spawn(Deliver((*this)[node], In(node, limit), outcome));
  Eventually([&] { return outcome->has_value() || !IsUp(node); }, limit + 1s);
  return outcome->value_or(Error(sqlstate::kConnectionFailure, "the node did not answer"));
}

bool Rig::Shows(size_t node, const std::string& label) {
  return Must(Read(node))->labels.by_name.contains(label);
}

bool Rig::Converges() {
  std::vector<size_t> running;
  for (size_t node = 0; node < size(); ++node) {
    if (!IsUp(node)) continue;
    const Result<catalog::CatalogPtr> read = Read(node, 60s);
    if (!read.ok()) {
      ADD_FAILURE() << "node " << node << ": " << read.error().ToString();
      return false;
    }
    for (const std::string& label : acknowledged_) {
      if ((*read)->labels.by_name.contains(label)) continue;
      ADD_FAILURE() << "node " << node << " lacks " << label;
      return false;
    }
    running.push_back(node);
  }
  const auto all_agree = [&](const auto& property) {
    return std::ranges::all_of(running, [&](size_t node) {
      return property(*(*this)[node].catalog()) == property(*(*this)[running[0]].catalog());
    });
  };
  return Eventually(
             [&] { return all_agree([](const catalog::Catalog& c) { return c.version; }); }) &&
         all_agree(catalog::EncodeImage);
}

std::vector<std::string> Rig::FilesOf(size_t node, std::string_view prefix) {
  std::vector<std::string> paths;
  for (const auto& [path, bytes] : disk(node).Files()) {
    if (path.starts_with(prefix)) paths.push_back(path);
  }
  // Numbers in names rise.
  std::ranges::sort(paths, {},
                    [](const std::string& path) { return std::pair(path.size(), path); });
  return paths;
}

std::map<std::string, std::string> Rig::Contents(size_t node) {
  const std::map<std::string, std::string_view> files = disk(node).Files();
  return {files.begin(), files.end()};
}

void Rig::DamageLogAt(size_t node, std::string_view text) {
  for (const auto& [path, bytes] : disk(node).Files()) {
    const size_t offset = path.starts_with("catalog/log/") ? bytes.find(text) : bytes.npos;
    if (offset != bytes.npos) return disk(node).FlipBit(path, offset);
  }
  FAIL() << "the log does not hold " << text;
}

void Rig::Remove(size_t node, std::string_view prefix) {
  for (const std::string& path : FilesOf(node, prefix)) Must(disk(node).Remove(path));
}

size_t Rig::CountLogged(std::string_view text) const {
  return std::ranges::count_if(
      logged_, [&](const std::string& line) { return line.find(text) != line.npos; });
}

}  // namespace colonnade::node::control
