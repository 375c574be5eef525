// Gives Instar its way in: the user and API token of the mounted Secret.
// Jenkins runs this at every boot, after JCasC if that is installed, so configured security is left as it is.
import hudson.model.User
import hudson.security.AuthorizationStrategy
import hudson.security.FullControlOnceLoggedInAuthorizationStrategy
import hudson.security.HudsonPrivateSecurityRealm
import hudson.security.SecurityRealm
import jenkins.model.Jenkins
import jenkins.security.ApiTokenProperty

def controller = Jenkins.get()
def secret = { String key -> new File(System.getenv('INSTAR_ADMIN_DIR'), key).getText('UTF-8').trim() }

// The door is locked first, so that a failure further down cannot leave Jenkins open.
if (controller.securityRealm == SecurityRealm.NO_AUTHENTICATION) {
    controller.securityRealm = new HudsonPrivateSecurityRealm(false, false, null)
}
if (controller.authorizationStrategy instanceof AuthorizationStrategy.Unsecured) {
    def strategy = new FullControlOnceLoggedInAuthorizationStrategy()
    strategy.allowAnonymousRead = false
    controller.authorizationStrategy = strategy
}
controller.save()

def user = User.getById(secret('username'), true)

// The password follows the Secret, unless a person or JCasC has set another since this script last did.
if (controller.securityRealm instanceof HudsonPrivateSecurityRealm) {
    def passwordHash = { user.getProperty(HudsonPrivateSecurityRealm.Details)?.password }
    def lastSet = new File(controller.rootDir, 'instar/admin-password-hash')
    if (passwordHash() == null || (lastSet.exists() && lastSet.text == passwordHash())) {
        controller.securityRealm.createAccount(user.id, secret('password'))
        lastSet.text = passwordHash()
    }
}

def tokens = user.getProperty(ApiTokenProperty)
if (tokens == null) {
    tokens = new ApiTokenProperty()
    user.addProperty(tokens)
}
if (!tokens.matchesPassword(secret('token'))) {
    tokens.tokenStore.tokenListSortedByName.findAll { it.name == 'instar' }.each { tokens.revokeToken(it.uuid) }
    tokens.addFixedNewToken('instar', secret('token'))
}
