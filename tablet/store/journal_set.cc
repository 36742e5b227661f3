#include "tablet/store/journal_set.h"

namespace colonnade::tablet {

Status JournalSet::Open(Runtime runtime, const Replay& replay) {
  std::vector<std::string> directories = {"journal"};
  for (const std::string& name : TRY(runtime.disk.List("."))) {
    if (!name.starts_with("journal.")) continue;
    if (!name.starts_with("journal.old.")) writable_.push_back(directories.size());
    directories.push_back(name);
  }
  if (writable_.empty()) writable_.push_back(0);

  for (const std::string& directory : directories) {
    const auto replay_here = [&](wal::Index index, TabletId tablet, catalog::PartId part,
                                 Buffer bytes) {
      replay({journals_.size(), index}, tablet, part, std::move(bytes));
    };
    journals_.push_back(TRY(Journal::Open(runtime, directory, replay_here)));
  }
  return Ok();
}

Task<Result<JournalSet::Place>> JournalSet::Write(TabletId tablet, catalog::PartId part,
                                                  std::string_view bytes) {
  for (size_t tried = 1;; ++tried) {
    const size_t journal = writable_[(Raw(tablet) + tried) % writable_.size()];
    const Result<wal::Index> index = co_await journals_[journal].Write(tablet, part, bytes);
    if (index.ok()) co_return Place{journal, *index};
    if (tried == writable_.size()) co_return index.error();
  }
}

void JournalSet::Trim() {
  for (Journal& journal : journals_) journal.Trim();
}

}  // namespace colonnade::tablet
