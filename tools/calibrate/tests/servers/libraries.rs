//! Each library, set up from the planner's listings with nothing added, on a real server.

use crate::support::parse_plan;
use calibrate::application::{Application, Attempt, is_installed};
use calibrate::{libraries, printed};
use harness::{TestServer, first_server_binary, wait_until};
use idempotency_calculator::units::{HOUR_MS, SECOND_MS};
use idempotency_plan::libraries::LIBRARIES;
use idempotency_plan::plan::{Form, Plan};
use idempotency_plan::report::Report;
use idempotency_plan::response::Shape;
use serde_json::Value;
use std::thread;
use std::time::{Duration, Instant};

const RESPONSE: &str = include_str!("../../../../tests/data/responses/payment.json");

/// A server and two workers, all as printed.
struct TestService {
    application: Application,
    server: TestServer,
    plan: Plan,
}

impl TestService {
    fn start(query: &str, response: &str, delay: Duration) -> Self {
        let plan = parse_plan(query);
        let server =
            TestServer::start(&first_server_binary(), &printed::render_config(&plan)).unwrap();
        Self {
            application: Application::start(&plan, &server.url(), response, delay, 2).unwrap(),
            server,
            plan,
        }
    }

    fn start_library(library: &str) -> Self {
        let query = format!("library={library}&hours=90&replicas=0");
        Self::start(&query, RESPONSE, Duration::from_millis(50))
    }

    fn is_reported_safe(&self) -> bool {
        Report::new(&Form::from(&self.plan)).is_safe()
    }

    fn send_attempt(&self, attempt: &Attempt) -> u16 {
        self.application.send_attempt(0, attempt).unwrap().0
    }

    fn count_charges(&self, attempt: &Attempt) -> u64 {
        let charges = self.application.count_charges().unwrap();
        charges.get(&attempt.format_order()).copied().unwrap_or(0)
    }

    /// Sends `attempt` to both workers, runs `while_pending`, and returns the two statuses.
    fn send_concurrently(&self, attempt: &Attempt, while_pending: impl FnOnce()) -> [u16; 2] {
        thread::scope(|scope| {
            let send = |worker| scope.spawn(move || self.application.send_attempt(worker, attempt));
            let sent = [0, 1].map(send);
            while_pending();
            sent.map(|reply| reply.join().unwrap().unwrap().0)
        })
    }

    /// Pauses writes until both workers have finished their reads, and are blocked on a write.
    fn force_write_race(&self, attempt: &Attempt) {
        let run_command = |arguments: &[&str]| self.server.query::<()>(arguments).unwrap();
        run_command(&["CLIENT", "PAUSE", "600000", "WRITE"]);
        self.send_concurrently(attempt, || {
            let are_both_blocked = || Ok(self.server.info::<u64>("blocked_clients")? == 2);
            wait_until("both workers try to write", are_both_blocked).unwrap();
            run_command(&["CLIENT", "UNPAUSE"]);
        });
    }

    /// Retries until the response is replayed, since some libraries store it after they reply.
    fn assert_replayed(&self, attempt: &Attempt) {
        let mut reply = (0, String::new());
        wait_until("the response is stored", || {
            reply = self.application.send_attempt(1, attempt)?;
            Ok(reply.0 != 409)
        })
        .unwrap();
        assert_eq!(reply.0, 201, "{}", reply.1);
        let [replayed, first] = [&reply.1, RESPONSE].map(serde_json::from_str::<Value>);
        assert_eq!(replayed.unwrap(), first.unwrap());
    }

    /// The keys that expire, each with its TTL in milliseconds.
    fn list_expiring_keys(&self) -> Vec<(String, u64)> {
        let keys: Vec<String> = self.server.query(&["KEYS", "*"]).unwrap();
        let read_ttl = |key: String| {
            let ttl_ms: i64 = self.server.query(&["PTTL", &key]).unwrap();
            Some((key, ttl_ms.try_into().ok()?))
        };
        keys.into_iter().filter_map(read_ttl).collect()
    }

    /// Pays once, and checks what a retry with a new token gets, and how long the key is kept.
    fn assert_keeps_keys(&self) -> Attempt {
        let attempt = Attempt::new(0);
        assert_eq!(self.send_attempt(&attempt), 201);
        self.assert_replayed(&Attempt {
            token: "refreshed",
            ..attempt.clone()
        });
        assert_eq!(self.count_charges(&attempt), 1);
        let keys = self.list_expiring_keys();
        // Powertools rounds the time of expiry to a whole second.
        let has_planned_ttl =
            |(_, ttl_ms): &(_, u64)| (89 * HOUR_MS..=90 * HOUR_MS + SECOND_MS).contains(ttl_ms);
        assert!(
            !keys.is_empty() && keys.iter().all(has_planned_ttl),
            "{keys:?}"
        );
        attempt
    }

    fn assert_charges_once(&self) {
        for attempt in (1..=5).map(Attempt::new) {
            self.force_write_race(&attempt);
        }
        for attempt in (6..=20).map(Attempt::new) {
            assert!(self.send_concurrently(&attempt, || ()).contains(&201));
        }
        for attempt in (1..=20).map(Attempt::new) {
            self.assert_replayed(&attempt);
            assert_eq!(self.count_charges(&attempt), 1, "{}", attempt.key);
        }
    }

    fn expire_every_key(&self) {
        for (key, _) in self.list_expiring_keys() {
            self.server.query::<()>(&["PEXPIRE", &key, "0"]).unwrap();
        }
    }
}

fn copy_to_another_account(attempt: &Attempt) -> Attempt {
    Attempt {
        account: "acct_000000000002",
        ..attempt.clone()
    }
}

#[test]
fn safe_libraries_charge_once_until_the_key_expires() {
    let is_safe = |id| Report::new(&crate::support::parse_form(&format!("library={id}"))).is_safe();
    // The article's handler has tests of its own.
    let libraries = (LIBRARIES.iter())
        .filter(|it| !it.listings.is_empty() && is_safe(it.id) && is_installed(it));
    assert!(libraries.clone().count() >= 5);
    for library in libraries {
        println!("{}", library.id);
        let service = TestService::start_library(library.id);
        let first = service.assert_keeps_keys();
        service.assert_charges_once();

        let other = copy_to_another_account(&first);
        assert_eq!(
            (service.send_attempt(&other), service.count_charges(&other)),
            (201, 1)
        );
        service.expire_every_key();
        assert_eq!(
            (service.send_attempt(&first), service.count_charges(&first)),
            (201, 2)
        );
    }
}

#[test]
fn django_frees_the_key_of_a_request_that_it_refused() {
    for library in ["django-idempotency-key", "django-idempotency-key-drf"] {
        let (service, attempt) = (TestService::start_library(library), Attempt::new(0));
        assert_eq!(service.application.send_get().unwrap(), 403);
        let expired = Attempt {
            token: "expired",
            ..attempt.clone()
        };
        let statuses = [&expired, &expired, &attempt, &expired].map(|it| service.send_attempt(it));
        assert_eq!(
            (statuses, service.count_charges(&attempt)),
            ([403, 403, 201, 403], 1)
        );
    }
}

#[test]
fn express_idempotency_charges_twice_and_stores_the_token() {
    let service = TestService::start_library("express-idempotency");
    assert!(!service.is_reported_safe());
    let first = service.assert_keeps_keys();
    let stored: String = service.server.query(&["GET", &first.key]).unwrap();
    assert!(stored.contains(r#""authorization":"Bearer acct_"#));

    let raced = Attempt::new(1);
    service.force_write_race(&raced);
    assert_eq!(service.count_charges(&raced), 2);
    service.assert_replayed(&raced);
    service.expire_every_key();
    assert_eq!(
        (service.send_attempt(&first), service.count_charges(&first)),
        (201, 2)
    );
}

#[test]
fn the_asgi_library_charges_once_but_keeps_every_key_in_its_set() {
    let service = TestService::start_library("asgi-idempotency-header");
    assert!(!service.is_reported_safe());
    let first = service.assert_keeps_keys();
    service.assert_charges_once();

    let other = copy_to_another_account(&first);
    assert_eq!(
        (service.send_attempt(&other), service.count_charges(&other)),
        (201, 0)
    );
    service.expire_every_key();
    assert_eq!(
        (service.send_attempt(&first), service.count_charges(&first)),
        (409, 1)
    );
    let members: u64 = service
        .server
        .query(&["SCARD", "idempotency-key-keys"])
        .unwrap();
    assert_eq!(members, 21);
}

#[test]
fn a_django_rest_framework_plan_holds_more_than_a_full_ttl_of_traffic() {
    // A large response, so that keys fill most of the server.
    let response = include_str!("../../../../tests/data/responses/batch.json");
    let shape = Shape::from_text(response);
    let query = format!(
        "library=django-idempotency-key-drf&hours=20s&rate=20/s&headroom=0&replicas=0&connections=10\
         &response-bytes={}&response-shape={shape}",
        shape.bytes()
    );
    let service = TestService::start(&query, response, Duration::from_millis(10));
    for attempt in (0..500).map(Attempt::new) {
        let next = Instant::now() + Duration::from_millis(50);
        let mut statuses = service.send_concurrently(&attempt, || ());
        statuses.sort_unstable();
        assert!(matches!(statuses, [201, 201 | 409]), "{statuses:?}");
        thread::sleep(next.saturating_duration_since(Instant::now()));
    }
    let charges = service.application.count_charges().unwrap();
    assert_eq!((charges.len(), charges.values().sum()), (500, 500));
    assert!(service.server.info::<u64>("expired_keys").unwrap() > 0);
}

#[test]
fn the_model_matches_a_fresh_measurement_of_each_library() {
    let binary = first_server_binary();
    let server = TestServer::identify(&binary).unwrap().server;
    for library in LIBRARIES.iter().filter(|it| is_installed(it)) {
        let plan = libraries::plan(library, server, 500, RESPONSE).unwrap();
        let measured = libraries::measure(&binary, library, &plan, RESPONSE).unwrap();
        let error = 100.0 * (plan.provision().used as f64 / measured as f64 - 1.0);
        assert!(
            libraries::TOLERANCE.contains(&error),
            "{}: {error:+.1}%",
            library.id
        );
    }
}
