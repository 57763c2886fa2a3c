#include "online/call.h"

#include "online/change_log.h"
#include "online/claims.h"
#include "online/last_step.h"
#include "online/progress.h"
#include "online/rows.h"
#include "online/transactions.h"
#include "server/pause.h"

extern "C" {
#include <storage/proc.h>
}

namespace snowflake::online {
namespace {

// For each table, after an error.
constexpr int kClearingMs = 5000;

void clear(Oid table, Patience patience) {
  lock_hidden(table);
  lock_writers_out(table, patience);
  stop_logging(table);
}

// The server signals each cancel twice, and the second signal can come as late as this.
bool try_to_clear(Oid table) {
  const auto clearing = [&] {
    pause_point("clearing");
    clear(table, Patience{kClearingMs});
  };
  const ErrorData* error = in_transaction(clearing);
  if (error != nullptr && error->sqlerrcode == ERRCODE_QUERY_CANCELED) {
    error = in_transaction(clearing);
  }
  return error == nullptr;
}

std::span<Shadow> shadows_for(const List* targets) {
  auto* shadows =
      static_cast<Shadow*>(palloc(sizeof(Shadow) * static_cast<size_t>(list_length(targets))));
  size_t count = 0;
  for (int i = 0; i < list_length(targets); ++i) {
    const auto& [table, name, wide_columns] = *static_cast<const Target*>(list_nth(targets, i));
    if (wide_columns != NIL) new (&shadows[count++]) Shadow{table, name, wide_columns};
  }
  return {shadows, count};
}

class Call {
 public:
  void run(Datum tables, std::optional<Datum> also) {
    clear_leftovers();
    bool has_work = false;
    step([&] {
      MemoryContextSwitchTo(memory_);
      request_ = {tables, also};
      has_work = request_.plan() != NIL;
      if (!has_work) return;
      shadows_ = shadows_for(request_.targets());
      request_.warn();
    });
    if (!has_work) return;

    for (Shadow& shadow : shadows_) step([&] { prepare(shadow); });
    LastStep last_step{request_, shadows_};
    step([&] { last_step.rehearse(); });
    for_each_shadow("copying", [](Shadow& shadow, const char* what) { fill(shadow, what); });
    for_each_shadow("building the indexes of", [](Shadow& shadow, const char* what) {
      announce(Step::kIndex, what);
      shadow.build_indexes();
    });
    catch_up_in_steps();
    for_each_shadow("comparing", [](Shadow& shadow, const char* what) { compare(shadow, what); });
    swap(last_step);
    analyze(last_step);
  }

  // A commit lets its locks go right after this, and only then removes the narrow files.
  static void note_commit(XactEvent event, void* call) {
    if (event == XACT_EVENT_COMMIT) static_cast<Call*>(call)->committed_at_ = GetCurrentTimestamp();
  }

  void close(bool is_aborting) {
    UnregisterXactCallback(note_commit, this);
    for (Shadow& shadow : shadows_) {
      shadow.map.close();
      if (!is_aborting) release_claim(shadow.table);
    }
  }

 private:
  template <typename Body>
  void step(Body&& body) {
    if (ErrorData* error = in_transaction(body)) fail(error);
  }

  [[noreturn]] void fail(ErrorData* error) {
    bool is_clean = true;
    for (const Shadow& shadow : shadows_) {
      if (is_wide_ || shadow.table_stamp == nullptr) continue;
      is_clean &= try_to_clear(shadow.table);
    }
    const bool may_be_timeout = error->sqlerrcode == ERRCODE_QUERY_CANCELED && StatementTimeout > 0;
    error->hint = psprintf(
        "%s%s%s%s%s",
        is_wide_ ? "The tables are wide, and lack only an ANALYZE."
                 : "The tables are as they were.",
        is_clean ? "" : " CALL snowflake_widen_online('{}') to clear away what is left.",
        may_be_timeout ? " statement_timeout covers the whole call, so SET it to 0 first." : "",
        error->hint != nullptr ? " " : "", error->hint != nullptr ? error->hint : "");
    ReThrowError(error);
  }

  void clear_leftovers() {
    List* tables = NIL;
    step([&] {
      MemoryContextSwitchTo(memory_);
      tables = logged_tables();
    });
    for (int i = 0; i < list_length(tables); ++i) {
      step([&, table = list_nth_oid(tables, i)] {
        if (!try_to_claim(table, false)) return;
        announce(Step::kPrepare,
                 psprintf("clearing what an interrupted call left of %s", name_of(table)));
        clear(table, Patience{LockTimeout});
      });
    }
  }

  static void prepare(Shadow& shadow) {
    if (!try_to_claim(shadow.table, true)) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
              errmsg("another call is widening table %s", shadow.name));
    }
    announce(Step::kPrepare, psprintf("preparing %s", shadow.name));
    shadow.create();
    lock_writers_out(shadow.table, Patience{LockTimeout});
    shadow.start(logging_function());
    pause_point("preparing");
  }

  template <typename Action>
  void for_each_shadow(const char* doing, Action&& action) {
    for (size_t i = 0; i < shadows_.size(); ++i) {
      step([&] {
        pause_point(doing);
        action(shadows_[i], psprintf("%s %s, table %zu of %zu", doing, shadows_[i].name, i + 1,
                                     shadows_.size()));
      });
    }
  }

  void catch_up_in_steps() {
    repeat_while_many([&] {
      int64_t changes = 0;
      step([&] {
        pause_point("catching up");
        changes = catch_up(shadows_);
        announce(Step::kCatchUp,
                 psprintf("caught up with %lld changed rows", static_cast<long long>(changes)));
      });
      return changes;
    });
  }

  void swap(LastStep& last_step) {
    for (bool is_done = false; !is_done; is_wide_ = is_done) {
      step([&] { last_step.outwait(); });
      catch_up_in_steps();
      step([&] {
        pause_point("swapping");
        announce(Step::kSwap, "locking the tables, to swap the wide ones in");
        is_done = last_step.try_once();
      });
    }
  }

  void analyze(const LastStep& last_step) {
    const long locked_ms = TimestampDifferenceMilliseconds(last_step.locked_at(), committed_at_);
    step([&] {
      announce(Step::kAnalyze,
               psprintf("the tables are wide, after a lock of %ld ms; analyzing them", locked_ms));
      pause_point("analyzing");
    });
    for (int i = 0; i < list_length(last_step.plan()); ++i) {
      const auto& statement = *static_cast<const Statement*>(list_nth(last_step.plan(), i));
      if (statement.is("upkeep")) step([&] { statement.run(); });
    }
  }

  MemoryContext memory_ = CurrentMemoryContext;
  Request request_;
  std::span<Shadow> shadows_;
  TimestampTz committed_at_ = 0;
  bool is_wide_ = false;
};

}  // namespace

void widen(Datum tables, std::optional<Datum> also) {
  SPI_connect_ext(SPI_OPT_NONATOMIC);
  SPI_commit();
  auto* call = new (palloc(sizeof(Call))) Call;
  RegisterXactCallback(Call::note_commit, call);
  PG_TRY();
  { call->run(tables, also); }
  PG_CATCH();
  {
    call->close(true);
    PG_RE_THROW();
  }
  PG_END_TRY();
  call->close(false);
  SPI_finish();
}

}  // namespace snowflake::online
