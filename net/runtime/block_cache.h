#pragma once

// mimalloc hands out a whole page before it reuses a freed block, so the hundreds of short-lived
// objects of a small request would each miss the CPU's cache. A thread may therefore keep a few
// deleted blocks of each size, which `new` takes first. Builds with a sanitizer keep none.
namespace colonnade::net {

// Both concern the calling thread, which must disable its cache before it ends.
void SetBlockCacheEnabled(bool enabled);
void EmptyBlockCache();

}  // namespace colonnade::net
