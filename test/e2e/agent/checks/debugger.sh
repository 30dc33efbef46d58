# `kubetape ui` in Chromium, on the tape of the agent while it runs.
page_shows() { wait_for 60 bash -c 'tail -1 /var/log/page.log | grep -E "$0"' "$1" || { tail -2 /var/log/page.log; return 1; }; }

alone_page_follows_the_tape() {
  trap 'stop_daemon page; stop_daemon ui' EXIT
  # shellcheck disable=SC2086
  daemon ui ${NODE% agent} ui "$TAPE" --port 0
  wait_for 60 grep ^http /var/log/ui.log
  daemon page "$AGENT_TESTS/../../../node_modules/.bin/tsx" "$AGENT_TESTS/../browser/watch-page.ts" \
    "$(grep ^http /var/log/ui.log)#tab=state&namespace=$NS"
  page_shows 'node-1.*following'
  start late
  page_shows "$NS/late running.* container app running"
  kill_node
  start_node
  delete late
  page_shows "following.* $NS/late deleted.* container app deleted"
}
