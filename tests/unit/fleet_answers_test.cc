// What the server stores of a fleet's answers, and what it refuses.

#include "server/fleet/fleet_answers.h"

#include "base/io/scratch_folder.h"
#include "db/jobs/resumable_jobs.h"
#include "server/fleet/fleet_version.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

class FleetAnswers : public testing::Test {
 protected:
  FleetAnswers() {
    answer.set_clharvest_version(FleetVersion());
    Write([&](Connection& db) {
      db.Execute("INSERT INTO kernel (origin, kernel_name) VALUES ('o', 'A')");
      const int64_t job = AddJob(db, v1::DriveRequest());
      answer.mutable_stamp()->set_job_id(job);
      answer.mutable_stamp()->set_job_uid(JobUid(db, job));
    });
  }

  void Write(const std::function<void(Connection&)>& body) {
    ASSERT_TRUE(store
                    ->Write([&](Connection& db) {
                      body(db);
                      return OkStatus();
                    })
                    .ok());
  }

  // Returns the reason, after checking that the bytes are kept and no row is.
  std::string Refused(const std::string& data) {
    const Receipt receipt = ReceiveAnswer(*store, data).value();
    std::string reason;
    Write([&](Connection& db) {
      EXPECT_EQ(db.SelectInteger("SELECT count(*) FROM result"), 0);
      Rows last = db.Select(
          "SELECT reason, content FROM refused_answer ORDER BY id DESC");
      ASSERT_TRUE(last.Next());
      reason = last.Text(0);
      EXPECT_EQ(last.Text(1), data);
    });
    EXPECT_THAT(receipt.refusal, HasSubstr(reason));
    return reason;
  }

  std::string RefusedAfter(
      const std::function<void(worker::FleetAnswer&)>& change) {
    worker::FleetAnswer changed = answer;
    change(changed);
    return Refused(changed.SerializeAsString());
  }

  ScratchFolder folder = ScratchFolder::Create().value();
  std::unique_ptr<Store> store =
      Store::Open(folder.path() / "fleet.db", true, {}).value();
  worker::FleetAnswer answer = FromText<worker::FleetAnswer>(R"(
      hostname: "ash"
      findings {
        launches: 1
        samples { kernel_time_ns: 5 transfer_time_ns: 7 }
        result {
          static_features_id: 1 driver: CLDRIVE opencl_env: "device" outcome: PASS
          inputs: INPUTS_AUTO attempt: 1 run_count: 1
        }
      })");
};

TEST_F(FleetAnswers, SoundAnswerThatComesTwiceIsStoredOnce) {
  for (const size_t rows : {size_t{1}, size_t{0}}) {
    const Receipt receipt =
        ReceiveAnswer(*store, answer.SerializeAsString()).value();
    EXPECT_EQ(receipt.refusal, "");
    EXPECT_THAT(receipt.rows.results, SizeIs(rows));
  }
}

TEST_F(FleetAnswers, WhatCannotBeReadIsKeptWithTheFieldAtFault) {
  using Answer = worker::FleetAnswer;
  EXPECT_EQ(RefusedAfter([](Answer& a) {
              a.mutable_findings(0)->mutable_result()->set_outcome(
                  static_cast<v1::Outcome>(99));
            }),
            "findings.result.outcome has the unknown value 99");
  EXPECT_EQ(
      RefusedAfter([](Answer& a) {
        v1::Result& result = *a.mutable_findings(0)->mutable_result();
        v1::Result::GetReflection()->MutableUnknownFields(&result)->AddVarint(
            500, 1);
      }),
      "findings.result's field 500 is unknown");
  EXPECT_EQ(
      RefusedAfter([](Answer& a) {
        a.mutable_findings(0)->mutable_samples(0)->set_transfer_time_ns(0);
      }),
      "a sample's transfer_time_ns is not above 0");
  EXPECT_EQ(RefusedAfter([](Answer& a) { a.add_verdicts(); }),
            "a candidate has no verdict");
  EXPECT_EQ(
      RefusedAfter([](Answer& a) { a.mutable_stamp()->set_job_uid("other"); }),
      "its job is not in this database");
  EXPECT_EQ(RefusedAfter([](Answer& a) { a.clear_clharvest_version(); }),
            "clharvest 0.1.0 cannot work with " + FleetVersion());
  EXPECT_EQ(Refused(std::string("\xff\0\xff", 3)), "it cannot be parsed");
}

TEST_F(FleetAnswers, AnswerThatTheDatabaseCannotTakeGetsNoReceipt) {
  Write([](Connection& db) { db.Execute("DROP TABLE refused_answer"); });
  EXPECT_FALSE(ReceiveAnswer(*store, "\xff").ok());
}

}  // namespace
}  // namespace clharvest
